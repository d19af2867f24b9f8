// Runs yaml-cpp over a text, and words its refusals.
#include <fmt/format.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "heddle/platforms/support/characters.h"
#include "heddle/platforms/support/files.h"
#include "heddle/platforms/support/quantities.h"
#include "heddle/platforms/support/yaml/document_builder.h"

namespace heddle::yaml {
namespace {

/// yaml-cpp scans a whole `[...]` before its first event, so one far past a limit is refused beforehand. It
/// also takes some control characters for the end of the file.
void check_bytes(std::string_view text, const std::string& file) {
    constexpr std::uint64_t surely_too_deep = 10'000;  // Brackets in comments and quotes count too.
    const bool wide = is_utf16(text);
    std::uint64_t depth = 0, separators = 0;
    unsigned line = 1;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const unsigned char byte = text[at];
        if (byte == '\n') {
            ++line;
        } else if (byte == '[' || byte == '{' || byte == ',') {
            if (byte != ',' && ++depth > surely_too_deep) throw InputError({file, line}, too_deep());
            if (++separators > most_values) throw InputError({file, line}, too_many_values());
        } else if (byte == ']' || byte == '}') {
            if (depth > 0) --depth;
        } else if (byte < ' ' && byte != '\t' && !wide) {
            if (byte != '\r')
                throw InputError({file, line},
                                 fmt::format("not a text file: it has the control character {}", byte));
            if (at + 1 < text.size() && text[at + 1] != '\n')
                throw InputError({file, line}, lone_carriage_return);
        }
    }
}

/// yaml-cpp 0.7 overlooks a quotation mark that is never closed if white space ends the file.
std::string_view without_trailing_space(std::string_view text) {
    const bool wide = is_utf16(text);
    const std::size_t size = text.find_last_not_of(std::string_view(" \t\r\n\0", wide ? 5 : 4)) + 1;
    return text.substr(0, wide ? round_up(size, 2) : size);
}

/// yaml-cpp 0.7 ends an unquoted value at a question mark, if it is inside `[...]` or `{...}`. YAML does not.
std::string with_question_marks_hidden(std::string_view text) {
    std::string hidden(text);
    if (is_utf16(text)) return hidden;
    for (std::size_t at = 0; (at = hidden.find('?', at + 1)) != std::string::npos;) {
        // One that stands alone at the start of a line or an item marks a key.
        const std::size_t before = hidden.find_last_not_of(" \t", at - 1);
        if (before != std::string::npos &&
            std::string_view("\n-[{,").find(hidden[before]) == std::string_view::npos)
            hidden[at] = hidden_question_mark;
    }
    return hidden;
}

/// Empty in UTF-16, which a message could not quote.
std::string_view text_of_line(std::string_view text, unsigned line) {
    if (is_utf16(text)) return {};
    for (; line > 1 && text.find('\n') != std::string_view::npos; --line)
        text.remove_prefix(text.find('\n') + 1);
    return text.substr(0, text.find_first_of("\r\n"));
}

std::string cause_of(const std::string& problem, const DocumentBuilder& builder) {
    namespace message = YAML::ErrorMsg;
    if (problem == message::END_OF_SEQ_FLOW || problem == message::END_OF_MAP_FLOW) {
        return fmt::format("expected a comma, or the end of the {} that starts on line {}",
                           problem == message::END_OF_SEQ_FLOW ? "[...]" : "{...}", builder.open_line());
    }
    if (problem == message::END_OF_MAP || problem == message::END_OF_SEQ) {
        return fmt::format("this does not line up with the {} that starts on line {}",
                           problem == message::END_OF_MAP ? "mapping" : "list", builder.open_line());
    }
    if (problem == message::MAP_VALUE)
        return "a colon is out of place; check the indentation, and the colon on the line before";
    if (problem.starts_with(message::UNKNOWN_ANCHOR)) return "no anchor stands before this alias";
    return problem;
}

[[noreturn]] void refuse_syntax(const YAML::Exception& error, const DocumentBuilder& builder,
                                std::string_view text, const std::string& file) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
        throw InputError({file, builder.line()},
                         "not valid YAML: a quotation mark on this line or soon after is never closed");
    }
    const unsigned line = std::max(error.mark.line, 0) + 1;
    const std::string_view source = text_of_line(text, line);
    std::string cause = "not valid YAML: " + cause_of(error.msg, builder);
    if (source.substr(0, source.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
        cause = "not valid YAML: indent with spaces, not tabs";
    } else if (!source.empty()) {
        cause += ", in " + quote(source);
    }
    // A line whose colon has such a character after it runs on into the next.
    for (const unsigned suspect : {line, line - 1}) {
        if (const std::optional<Invisible> unseen = find_invisible(
                text_of_line(text, suspect)
                    .substr(suspect <= 1 && text.starts_with(utf8_mark) ? utf8_mark.size() : 0))) {
            cause += fmt::format("; line {} holds {}", std::max(suspect, 1U), unseen->name);
            break;
        }
    }
    throw InputError({file, line}, cause);
}

}  // namespace

Node parse(std::string_view text, const std::string& file) {
    check_bytes(text, file);
    DocumentBuilder builder(file);
    try {
        std::istringstream stream{with_question_marks_hidden(without_trailing_space(text))};
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) continue;
    } catch (const YAML::Exception& error) {
        refuse_syntax(error, builder, text, file);
    }
    return builder.document();
}

Node load(const std::string& path, const Location& named_at) {
    return parse(read_file(path, largest_file, named_at), path);
}

}  // namespace heddle::yaml
