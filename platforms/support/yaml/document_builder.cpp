#include "heddle/platforms/support/yaml/document_builder.h"

#include <fmt/format.h>
#include <yaml-cpp/mark.h>

#include <algorithm>
#include <utility>

#include "heddle/platforms/support/characters.h"
#include "heddle/platforms/support/quantities.h"

namespace heddle::yaml {
namespace {

/// yaml-cpp's tag for a scalar that has neither quotes nor a tag of its own.
constexpr std::string_view plain_tag = "?";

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

std::string too_deep() { return fmt::format("nested deeper than the limit of {}", deepest_nesting); }
std::string too_many_values() {
    return fmt::format("more values than the limit of {}, with aliases expanded", most_values);
}

DocumentBuilder::DocumentBuilder(const std::string& file)
    : file_(std::make_shared<const std::string>(file)),
      document_(std::make_shared<const Node::Data>(Node::Data{.file = file_})) {}

void DocumentBuilder::refuse(const std::string& cause) const { throw InputError({*file_, line_}, cause); }

void DocumentBuilder::OnDocumentStart(const YAML::Mark& mark) {
    line_ = mark.line + 1;
    // yaml-cpp never gets past a comma outside any list: it reports empty documents there without end.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
        refuse("not valid YAML: a comma is out of place");
}

void DocumentBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
    Node::Data& data = begin(Node::Data::Kind::null, mark, "", anchor);
    // A value that is left out has the mark of whatever follows it.
    if (open_.size() > 1) {
        if (const std::optional<Node>& key = open_[open_.size() - 2].key) line_ = data.line = key->line();
    }
    end();
}

void DocumentBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
    line_ = mark.line + 1;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse("an alias stands inside the value that it names");
    count(found->second.values, open_.size() + found->second.height);
    add(found->second.node);
}

void DocumentBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                               const std::string& text) {
    constexpr std::size_t letters_per_value = 64;
    line_ = mark.line + 1;
    check_characters(text, tag != plain_tag);
    if (tag == plain_tag && !open_.empty() && open_.back().data->kind == Node::Data::Kind::list)
        note_comma(open_.back(), mark, text);
    count(text.size() / letters_per_value, open_.size());
    Node::Data& data = begin(Node::Data::Kind::scalar, mark, tag, anchor);
    data.text = text;
    std::ranges::replace(data.text, hidden_question_mark, '?');
    end();
}

void DocumentBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                                      YAML::EmitterStyle::value /*style*/) {
    begin(Node::Data::Kind::list, mark, tag, anchor);
}

void DocumentBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                                 YAML::EmitterStyle::value /*style*/) {
    begin(Node::Data::Kind::map, mark, tag, anchor);
}

void DocumentBuilder::OnMapEnd() {
    // Merged keys yield to the mapping's own and to earlier merges, and stand first.
    Open& mapping = open_.back();
    std::vector<Entry> inherited;
    for (const Node& source : mapping.merged) {
        for (const Entry& entry : source.entries()) {
            if (mapping.lines.emplace(lower_case(entry.key.text()), 0).second) inherited.push_back(entry);
        }
    }
    mapping.data->entries.insert(mapping.data->entries.begin(), inherited.begin(), inherited.end());
    end();
}

/// Counts what aliases expand to, so that a small file cannot stand for a huge one.
void DocumentBuilder::count(std::uint64_t values, std::size_t depth) {
    values_ += values;
    deepest_ = std::max<unsigned>(deepest_, depth);
    if (depth > deepest_nesting) refuse(too_deep());
    if (values_ > most_values) refuse(too_many_values());
}

Node::Data& DocumentBuilder::begin(Node::Data::Kind kind, const YAML::Mark& mark, const std::string& tag,
                                   YAML::anchor_t anchor) {
    line_ = mark.line + 1;
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org"))
        refuse(fmt::format("the tag {} has no meaning here", quote(tag)));
    auto data = std::make_shared<Node::Data>(
        Node::Data{.kind = kind, .file = file_, .line = line_, .anchored = anchor != YAML::NullAnchor});
    if (!open_.empty()) {
        const Open& parent = open_.back();
        if (parent.key) data->key = parent.key->text();
        if (parent.data->kind == Node::Data::Kind::list) data->key = parent.data->key;
    }
    const auto depth = static_cast<unsigned>(open_.size());
    open_.push_back({std::move(data), anchor, values_, std::exchange(deepest_, depth)});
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
    if (value.anchor != YAML::NullAnchor) {
        const auto height = static_cast<unsigned>(deepest_ - (open_.size() - 1));
        anchors_[value.anchor] = {node, values_ - value.values_before, height};
    }
    deepest_ = std::max(deepest_, value.deepest_before);
    open_.pop_back();
    add(node);
}

void DocumentBuilder::add(const Node& node) {
    constexpr std::size_t longest_name = 1024;
    if (open_.empty()) {
        if (node.is_null()) return;
        if (!document_.is_null())
            node.refuse(
                "a second document starts here, or the first line is indented too far; a file holds one");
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

void DocumentBuilder::note_comma(Open& list, const YAML::Mark& mark, const std::string& text) const {
    Commas& commas = list.commas;
    const int gap = mark.pos - std::exchange(commas.last_end, mark.pos + static_cast<int>(text.size()));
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
