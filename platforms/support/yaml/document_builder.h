#pragma once

#include <yaml-cpp/eventhandler.h>

#include <optional>
#include <unordered_map>

#include "heddle/platforms/support/yaml/yaml_data.h"

namespace heddle::yaml {

/// What yaml-cpp is given in place of a question mark in a value. A file itself may not hold it.
constexpr char hidden_question_mark = '\x1f';

/// Builds Nodes from yaml-cpp's events, within the limits of yaml.h. yaml-cpp's own nodes keep neither a
/// file's name nor a count of what aliases expand to.
class DocumentBuilder final : public YAML::EventHandler {
public:
    explicit DocumentBuilder(const std::string& file);

    const Node& document() const { return document_; }
    /// Of the last value that was begun.
    unsigned line() const { return line_; }
    /// Where the innermost list or mapping that has not ended starts.
    unsigned open_line() const { return open_.empty() ? line_ : open_.back().data->line; }

    void OnDocumentStart(const YAML::Mark& mark) override;
    void OnDocumentEnd() override { anchors_.clear(); }
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override;
    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override;
    void OnSequenceEnd() override { end(); }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override;
    void OnMapEnd() override;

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
        YAML::anchor_t anchor;
        std::uint64_t values_before;
        unsigned deepest_before;

        Commas commas;
        std::optional<Node> key;                          ///< Of a mapping, while its value is awaited.
        std::unordered_map<std::string, unsigned> lines;  ///< Of its keys, in lower case.
        std::vector<Node> merged;
    };

    [[noreturn]] void refuse(const std::string& cause) const;
    void count(std::uint64_t values, std::size_t depth);
    Node::Data& begin(Node::Data::Kind kind, const YAML::Mark& mark, const std::string& tag,
                      YAML::anchor_t anchor);
    void end();
    void add(const Node& node);
    void add_entry(Open& mapping, const Node& key, const Node& value) const;
    void check_characters(std::string_view text, bool quoted) const;
    void note_comma(Open& list, const YAML::Mark& mark, const std::string& text) const;

    std::shared_ptr<const std::string> file_;
    Node document_;
    std::vector<Open> open_;
    std::unordered_map<YAML::anchor_t, Anchor> anchors_;
    std::uint64_t values_ = 0;
    unsigned deepest_ = 0, line_ = 1;
    int document_start_ = -1;
};

/// The causes for which a document passes a limit.
std::string too_deep();
std::string too_many_values();

}  // namespace heddle::yaml
