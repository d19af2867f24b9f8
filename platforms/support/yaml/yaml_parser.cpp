// Runs libyaml over a text, and words its refusals.
#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <iterator>
#include <memory>
#include <new>

#include "heddle/platforms/support/characters.h"
#include "heddle/platforms/support/files.h"
#include "heddle/platforms/support/quantities.h"
#include "heddle/platforms/support/yaml/document_builder.h"

namespace heddle::yaml {
namespace {

std::string utf8_from_utf16(std::string_view bytes) {
    const bool high_first = bytes[0] == '\0' || bytes.starts_with("\xfe\xff");
    std::u16string units;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        const unsigned char first = bytes[at], second = bytes[at + 1];
        units += static_cast<char16_t>(high_first ? first << 8 | second : second << 8 | first);
    }
    return boost::locale::conv::utf_to_utf<char>(units);
}

void check_control_characters(std::string_view text, const std::string& file) {
    unsigned line = 1;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const unsigned char byte = text[at];
        if (byte == '\n') {
            ++line;
        } else if (byte == '\r') {
            if (at + 1 < text.size() && text[at + 1] != '\n')
                throw InputError({file, line}, lone_carriage_return);
        } else if (byte < ' ' && byte != '\t') {
            throw InputError({file, line},
                             fmt::format("not a text file: it has the control character {}", byte));
        }
    }
}

/// libyaml refuses a tab on a line that is blank or has only a comment, and one after a list's dash. YAML
/// does not.
std::string with_idle_tabs_as_spaces(std::string_view text) {
    std::string spaced(text);
    for (std::size_t tab = text.find('\t'); tab != std::string_view::npos;) {
        const std::size_t line = text.rfind('\n', tab) + 1;
        const std::size_t after = std::min(text.find_first_not_of(" \t", tab), text.size());
        const std::string_view before = text.substr(line, tab - line);
        const bool ends_line =
            after == text.size() || std::string_view("\r\n#").find(text[after]) != std::string_view::npos;
        if (before.find_first_not_of(" -") == std::string_view::npos &&
            (ends_line || before.find('-') != std::string_view::npos)) {
            std::fill(spaced.data() + tab, spaced.data() + after, ' ');
        }
        tab = text.find('\t', text.find('\n', tab));
    }
    return spaced;
}

/// See first_hidden_byte.
std::string with_bytes_hidden(std::string_view text) {
    constexpr unsigned char last_printable = '~';
    std::string hidden;
    hidden.reserve(text.size());
    for (const unsigned char byte : text) {
        if (byte <= last_printable) {
            hidden += static_cast<char>(byte);
        } else {
            boost::locale::utf::utf_traits<char>::encode(first_hidden_byte + byte,
                                                         std::back_inserter(hidden));
        }
    }
    return hidden;
}

std::string_view text_of_line(std::string_view text, unsigned line) {
    for (; line > 1 && text.find('\n') != std::string_view::npos; --line)
        text.remove_prefix(text.find('\n') + 1);
    return text.substr(0, text.find_first_of("\r\n"));
}

std::string cause_of(const yaml_parser_t& parser) {
    const std::string_view problem = parser.problem;
    const auto lacks = [&](std::string_view what) {
        return problem == fmt::format("did not find expected {}", what);
    };
    const std::size_t start = parser.context_mark.line + 1;
    if (lacks("',' or ']'") || lacks("',' or '}'")) {
        return fmt::format("expected a comma, or the end of the {} that starts on line {}",
                           lacks("',' or ']'") ? "[...]" : "{...}", start);
    }
    if (lacks("key") || lacks("'-' indicator")) {
        return fmt::format("this does not line up with the {} that starts on line {}",
                           lacks("key") ? "mapping" : "list", start);
    }
    if (lacks("<document start>"))
        return "a comma or a bracket is out of place, or the first line is indented too far";
    if (lacks("node content")) return "a value is missing, or a [...] or {...} is never closed";
    if (lacks("alphabetic or numeric character"))
        return "the name of an anchor has only letters, digits, - and _; a value that starts with & or * "
               "needs quotes";
    if (problem.starts_with("mapping values are not allowed"))
        return "a colon is out of place; check the indentation, and the colon on the line before";
    if (problem.ends_with("':'")) return "a key needs a colon and then a space";
    if (problem.ends_with("cannot start any token")) return "a value that starts with @, % or ` needs quotes";
    return std::string(problem);
}

[[noreturn]] void refuse_syntax(const yaml_parser_t& parser, std::string_view text, const std::string& file) {
    if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    const std::string_view context = parser.context != nullptr ? parser.context : "";
    const auto start = static_cast<unsigned>(parser.context_mark.line + 1);
    if (context == "while scanning a quoted scalar")
        throw InputError({file, start}, "not valid YAML: a quotation mark on this line is never closed");
    // The lack of a colon shows only on a later line, and that of a bracket may show past the last.
    const std::size_t lines = std::ranges::count(text.substr(0, text.find_last_not_of(" \t\r\n")), '\n') + 1;
    const unsigned line =
        context == "while scanning a simple key" ? start : std::min(parser.problem_mark.line + 1, lines);
    const std::string_view source = text_of_line(text, line);
    std::string cause = "not valid YAML: " + cause_of(parser);
    if (source.substr(0, source.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
        cause = "not valid YAML: indent with spaces, not tabs";
    } else if (!source.empty()) {
        cause += ", in " + quote(source);
    }
    // A line whose colon has such a character after it runs on into the next.
    for (const unsigned suspect : {line, line - 1}) {
        if (const std::optional<Invisible> unseen = find_invisible(text_of_line(text, suspect))) {
            cause += fmt::format("; line {} holds {}", std::max(suspect, 1U), unseen->name);
            break;
        }
    }
    throw InputError({file, line}, cause);
}

Node parse_utf8(std::string_view text, const std::string& file) {
    if (text.starts_with(utf8_mark)) text.remove_prefix(utf8_mark.size());
    check_control_characters(text, file);
    const std::string input = with_bytes_hidden(with_idle_tabs_as_spaces(text));

    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
    const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_owner(&parser,
                                                                                     yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(input.data()), input.size());
    DocumentBuilder builder(file);
    for (;;) {
        yaml_event_t event;
        if (yaml_parser_parse(&parser, &event) == 0) refuse_syntax(parser, text, file);
        const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> event_owner(&event,
                                                                                      yaml_event_delete);
        if (event.type == YAML_STREAM_END_EVENT) return builder.document();
        builder.take(event);
    }
}

}  // namespace

Node parse(std::string_view text, const std::string& file) {
    if (is_utf16(text)) return parse_utf8(utf8_from_utf16(text), file);
    return parse_utf8(text, file);
}

Node load(const std::string& path, const Location& named_at) {
    return parse(read_file(path, largest_file, named_at), path);
}

}  // namespace heddle::yaml
