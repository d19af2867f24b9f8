#pragma once

#include <yaml.h>

#include <optional>
#include <string>
#include <unordered_map>

#include "heddle/platforms/support/yaml/yaml_data.h"

namespace heddle::yaml {

/// libyaml refuses some bytes even in a comment, and takes others for the end of a line. So it is given each
/// that is not printable ASCII as this character plus the byte, and values get their bytes back.
constexpr char32_t first_hidden_byte = 0x10ff00;

/// Builds Nodes from libyaml's events, within the limits of yaml.h. libyaml's own nodes keep neither a file's
/// name nor a count of what aliases expand to.
class DocumentBuilder {
public:
    explicit DocumentBuilder(const std::string& file);

    void take(const yaml_event_t& event);
    const Node& document() const { return document_; }

private:
    struct Anchor {
        Node node;
        std::uint64_t values;
        unsigned height;
    };

    /// How the commas between the unquoted items of a list are spaced.
    struct Commas {
        int last_end = -1;  ///< The position after the last such item.
        bool spaced = false, tight_elsewhere = false;
        std::string thousands;  ///< The first two items that look like one number: "1,500".
    };

    /// A value that has been begun.
    struct Open {
        std::shared_ptr<Node::Data> data;
        std::string anchor;
        std::uint64_t values_before;
        unsigned deepest_before;

        Commas commas;
        std::optional<Node> key;                          ///< Of a mapping, while its value is awaited.
        std::unordered_map<std::string, unsigned> lines;  ///< Of its keys, in lower case.
        std::vector<Node> merged;
    };

    [[noreturn]] void refuse(const std::string& cause) const;
    void count(std::uint64_t values, std::size_t depth);
    void take_alias(std::string_view name);
    void take_scalar(const yaml_event_t& event);
    Node::Data& begin(Node::Data::Kind kind, const yaml_char_t* tag, const yaml_char_t* anchor);
    void merge_keys();
    void end();
    void add(const Node& node);
    void add_entry(Open& mapping, const Node& key, const Node& value) const;
    void check_characters(std::string_view text, bool quoted) const;
    void note_comma(Open& list, int position, const std::string& text) const;

    std::shared_ptr<const std::string> file_;
    Node document_;
    std::vector<Open> open_;
    std::unordered_map<std::string, std::optional<Anchor>> anchors_;  // Nothing until the value has ended.
    std::uint64_t values_ = 0;
    unsigned deepest_ = 0, line_ = 1;
};

}  // namespace heddle::yaml
