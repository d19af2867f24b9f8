#include "heddle/platforms/support/yaml/document_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <utility>

#include "heddle/platforms/support/characters.h"
#include "heddle/platforms/support/quantities.h"

namespace heddle::yaml {
namespace {

std::string_view view_of(const yaml_char_t* text) {
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::string with_bytes_restored(std::string_view text) {
    std::string restored;
    for (auto next = text.begin(); next != text.end();) {
        const auto first = next;
        const char32_t letter = boost::locale::utf::utf_traits<char>::decode_valid(next);
        if (letter >= first_hidden_byte) {
            restored += static_cast<char>(letter - first_hidden_byte);
        } else {
            restored.append(first, next);
        }
    }
    return restored;
}

bool means_null(std::string_view text) {
    return text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL";
}

/// Whether "left,right" could be one number, as "1,500" and "12,000MHz" could.
bool may_mark_thousands(std::string_view left, std::string_view right) {
    constexpr std::string_view digits = "0123456789";
    if (left.starts_with('-')) left.remove_prefix(1);
    return !left.empty() && left.size() <= 3 && left != "0" &&
           left.find_first_not_of(digits) == std::string_view::npos &&
           std::min(right.find_first_not_of(digits), right.size()) == 3;
}

bool starts_with_digit(std::string_view text) { return text.find_first_of("0123456789") == 0; }

std::string ambiguous_comma(const std::string& pair) {
    return fmt::format(
        "the comma in {} is ambiguous: write one number without it, as 1024 or 1_024, or put a space after "
        "it",
        quote(pair));
}

}  // namespace

DocumentBuilder::DocumentBuilder(const std::string& file)
    : file_(std::make_shared<const std::string>(file)),
      document_(std::make_shared<const Node::Data>(Node::Data{.file = file_})) {}

void DocumentBuilder::refuse(const std::string& cause) const { throw InputError({*file_, line_}, cause); }

void DocumentBuilder::take(const yaml_event_t& event) {
    using Kind = Node::Data::Kind;
    line_ = event.start_mark.line + 1;
    switch (event.type) {
        case YAML_ALIAS_EVENT: return take_alias(view_of(event.data.alias.anchor));
        case YAML_SCALAR_EVENT: return take_scalar(event);
        case YAML_SEQUENCE_START_EVENT:
            begin(Kind::list, event.data.sequence_start.tag, event.data.sequence_start.anchor);
            return;
        case YAML_MAPPING_START_EVENT:
            begin(Kind::map, event.data.mapping_start.tag, event.data.mapping_start.anchor);
            return;
        case YAML_SEQUENCE_END_EVENT: return end();
        case YAML_MAPPING_END_EVENT: merge_keys(); return end();
        case YAML_DOCUMENT_END_EVENT: return anchors_.clear();
        default: return;
    }
}

void DocumentBuilder::take_alias(std::string_view name) {
    const auto found = anchors_.find(std::string(name));
    if (found == anchors_.end())
        refuse(fmt::format("not valid YAML: no anchor stands before the alias {}", quote(name)));
    const std::optional<Anchor>& anchor = found->second;
    if (!anchor) refuse("an alias stands inside the value that it names");
    count(anchor->values, open_.size() + anchor->height);
    add(anchor->node);
}

void DocumentBuilder::take_scalar(const yaml_event_t& event) {
    constexpr std::size_t letters_per_value = 64;
    const auto& scalar = event.data.scalar;
    std::string text = with_bytes_restored({reinterpret_cast<const char*>(scalar.value), scalar.length});
    const bool plain = scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr;
    if (plain && means_null(text)) {
        begin(Node::Data::Kind::null, nullptr, scalar.anchor);
        return end();
    }
    check_characters(text, !plain);
    if (plain && !open_.empty() && open_.back().data->kind == Node::Data::Kind::list)
        note_comma(open_.back(), static_cast<int>(event.start_mark.index), text);
    count(text.size() / letters_per_value, open_.size());
    begin(Node::Data::Kind::scalar, scalar.tag, scalar.anchor).text = std::move(text);
    end();
}

void DocumentBuilder::merge_keys() {
    // Merged keys yield to the mapping's own and to earlier merges, and stand first.
    Open& mapping = open_.back();
    std::vector<Entry> inherited;
    for (const Node& source : mapping.merged) {
        for (const Entry& entry : source.entries()) {
            if (mapping.lines.emplace(lower_case(entry.key.text()), 0).second) inherited.push_back(entry);
        }
    }
    mapping.data->entries.insert(mapping.data->entries.begin(), inherited.begin(), inherited.end());
}

/// Counts what aliases expand to, so that a small file cannot stand for a huge one.
void DocumentBuilder::count(std::uint64_t values, std::size_t depth) {
    values_ += values;
    deepest_ = std::max<unsigned>(deepest_, depth);
    if (depth > deepest_nesting) refuse(fmt::format("nested deeper than the limit of {}", deepest_nesting));
    if (values_ > most_values)
        refuse(fmt::format("more values than the limit of {}, with aliases expanded", most_values));
}

Node::Data& DocumentBuilder::begin(Node::Data::Kind kind, const yaml_char_t* tag, const yaml_char_t* anchor) {
    if (const std::string_view name = view_of(tag); name.size() > 1 && !name.starts_with("tag:yaml.org"))
        refuse(fmt::format("the tag {} has no meaning here", quote(name)));
    auto data = std::make_shared<Node::Data>(
        Node::Data{.kind = kind, .file = file_, .line = line_, .anchored = anchor != nullptr});
    if (anchor != nullptr) anchors_[std::string(view_of(anchor))].reset();
    if (!open_.empty()) {
        const Open& parent = open_.back();
        if (parent.key) data->key = parent.key->text();
        if (parent.data->kind == Node::Data::Kind::list) data->key = parent.data->key;
    }
    const auto depth = static_cast<unsigned>(open_.size());
    open_.push_back({std::move(data), std::string(view_of(anchor)), values_, std::exchange(deepest_, depth)});
    count(1, depth);
    return *open_.back().data;
}

void DocumentBuilder::end() {
    Open& value = open_.back();
    const Node node(std::move(value.data));
    // Spaces after the other commas suggest that those without one mark thousands.
    if (const Commas& commas = value.commas;
        !commas.thousands.empty() && commas.spaced && !commas.tight_elsewhere)
        node.refuse(ambiguous_comma(commas.thousands));
    if (!value.anchor.empty()) {
        const auto height = static_cast<unsigned>(deepest_ - (open_.size() - 1));
        anchors_[value.anchor] = Anchor{node, values_ - value.values_before, height};
    }
    deepest_ = std::max(deepest_, value.deepest_before);
    open_.pop_back();
    add(node);
}

void DocumentBuilder::add(const Node& node) {
    constexpr std::size_t longest_name = 1024;
    if (open_.empty()) {
        if (node.is_null()) return;
        if (!document_.is_null()) node.refuse("a second document starts here; a file holds one");
        document_ = node;
    } else if (Open& parent = open_.back(); parent.data->kind == Node::Data::Kind::list) {
        parent.data->items.push_back(node);
    } else if (parent.key) {
        add_entry(parent, *parent.key, node);
        parent.key.reset();
    } else {
        if (!node.is_scalar() || node.text().size() > longest_name) node.refuse("a key must be a name");
        parent.key = node;
    }
}

void DocumentBuilder::add_entry(Open& mapping, const Node& key, const Node& value) const {
    const std::string& name = key.text();
    if (name == "<<") {
        for (const Node& source : value.one_or_more()) mapping.merged.push_back(source);
        return;
    }
    // In {count: 1,024} the digits after the comma become a key with no value.
    if (const std::vector<Entry>& before = mapping.data->entries;
        value.is_null() && !before.empty() && before.back().value.is_scalar() &&
        before.back().key.line() == key.line() && starts_with_digit(name) &&
        starts_with_digit(before.back().value.text())) {
        before.back().value.refuse(
            fmt::format("the comma in {} is ambiguous: write 1024 or 1_024, and 1.4 for a fraction",
                        quote(before.back().value.text() + ',' + name)));
    }
    if (const auto earlier = mapping.lines.emplace(lower_case(name), key.line()); !earlier.second) {
        key.refuse(fmt::format("duplicate key {}: line {} has it too (letter case does not count)",
                               quote(name), earlier.first->second));
    }
    // As in other tools' files, a top-level "x-" key is only a place for anchors.
    if (open_.size() > 1 || !name.starts_with("x-")) mapping.data->entries.push_back({key, value});
}

void DocumentBuilder::check_characters(std::string_view text, bool quoted) const {
    if (std::ranges::all_of(text, [](unsigned char letter) { return letter != 0 && letter < 0x80; })) return;
    if (text.find('\0') != std::string_view::npos) refuse("a value holds a null character");
    if (const std::size_t bad = find_invalid_utf8(text); bad != std::string_view::npos) {
        refuse(fmt::format("the byte 0x{:02X} after {} is not UTF-8; save the file as UTF-8",
                           text[bad] & 0xff, quote(text.substr(0, bad))));
    }
    // Between two words it is part of the text. Elsewhere it was meant as YAML's own white space.
    const std::optional<Invisible> unseen = quoted ? std::nullopt : find_invisible(text);
    if (!unseen) return;
    const std::string_view before = text.substr(0, unseen->at),
                           after = text.substr(unseen->at + unseen->size);
    if (before.empty() || std::string_view(":-,").find(before.back()) != std::string_view::npos ||
        after.empty() || after.starts_with('#')) {
        refuse(fmt::format("{} holds {}; type plain spaces there", quote(text), unseen->name));
    }
}

void DocumentBuilder::note_comma(Open& list, int position, const std::string& text) const {
    Commas& commas = list.commas;
    const int gap = position - std::exchange(commas.last_end, position + static_cast<int>(text.size()));
    if (list.data->items.empty()) return;
    if (gap != 1 || !list.data->items.back().is_scalar()) {
        commas.spaced = true;
    } else if (const std::string& left = list.data->items.back().text(); !may_mark_thousands(left, text)) {
        commas.tight_elsewhere = true;
    } else if (text.starts_with('0')) {
        list.data->items.back().refuse(ambiguous_comma(left + ',' + text));
    } else if (commas.thousands.empty()) {
        commas.thousands = left + ',' + text;
    }
}

}  // namespace heddle::yaml
