// Units, YAML, and files in and out.
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <filesystem>

#include "heddle/platforms/support/output_file.h"
#include "heddle/platforms/support/quantities.h"
#include "heddle/platforms/support/yaml/yaml.h"
#include "heddle/platforms/tools/testing/isolated.h"
#include "sc_tests/support.h"

namespace heddle {
namespace {

TEST(Quantities, EverySpellingOfASizeIsTheSame) {
    for (const char* text : {"48KiB", "48 KiB", "48KB", "48 kib", "48k", "49152", "49_152 B", "0xC000",
                             "0.046875MiB", "4.9152e4", " +48KB "}) {
        EXPECT_EQ(parse_bytes(text).count(), 48U * 1024) << text;
    }
}

TEST(Quantities, DecimalFractionsAreExact) {
    EXPECT_EQ(parse_frequency("1.401GHz"), 1401_MHz);
    EXPECT_EQ(parse_frequency("1401 mhz"), 1401_MHz);
    EXPECT_EQ(parse_time("12.9ns"), 12'900_ps);
    EXPECT_EQ(parse_time("5 µs"), 5_us);
    EXPECT_EQ(parse_bandwidth("177.4 GB/s"), 177'400_MBps);
    EXPECT_EQ(parse_bandwidth("1GiB/s").count(), 1U << 30);
    EXPECT_EQ(parse_whole("1e6"), 1'000'000U);
    EXPECT_EQ(parse_whole("010"), 10U);
    EXPECT_EQ(parse_whole("64k") + parse_whole("1.5M"), 64U * 1024 + 3 * 512 * 1024);
    EXPECT_EQ(parse_time(".inf"), Time::max());
    EXPECT_EQ(parse_number("-.Inf"), -INFINITY);
    EXPECT_EQ(parse_whole("18446744073709551615"), UINT64_MAX);
    EXPECT_EQ(parse_cycles("24 cycles"), 24_cycles);
    EXPECT_EQ(parse_number("5%"), 0.05);
    EXPECT_TRUE(parse_flag("True") && parse_flag("ON") && !parse_flag("no"));
}

TEST(Quantities, WhatIsAmbiguousIsRefusedWithItsCause) {
    EXPECT_REFUSED(parse_frequency("1401"), "'1401' has no unit", "MHz");
    EXPECT_REFUSED(parse_time("5"), "no unit");
    EXPECT_REFUSED(parse_whole("1,024"), "comma");
    EXPECT_REFUSED(parse_frequency("1,4GHz"), "comma");
    EXPECT_REFUSED(parse_bandwidth("8Gb/s"), "bits or bytes");
    for (const char* bits : {"12Gb", "12 Gib", "768Kb"}) EXPECT_REFUSED(parse_bytes(bits), "bits or bytes");
    EXPECT_REFUSED(parse_bandwidth("8Gib/s"), "bits or bytes");
    EXPECT_REFUSED(parse_bytes("48\u00a0KiB"), "'48<a no-break space>KiB'");
    EXPECT_REFUSED(parse_whole("5m"), "not a whole number");
    EXPECT_REFUSED(parse_whole("900719925474099.5"), "not a whole number");
    EXPECT_REFUSED(parse_time("0.1ps"), "too small");
    EXPECT_REFUSED(parse_number("1e400"), "too large");
    EXPECT_REFUSED(parse_whole("1S"), "'1S' is not a whole number");
    EXPECT_REFUSED(parse_whole("1.5"), "not a whole number");
    EXPECT_REFUSED(parse_bytes("0.1KiB"), "whole number of bytes");
    EXPECT_REFUSED(parse_bytes("5us"), "not a size");
    EXPECT_REFUSED(parse_whole("-1"), "negative");
    EXPECT_REFUSED(parse_bytes("1e30"), "too large");
    EXPECT_REFUSED(parse_number("nan"), "not a number");
    EXPECT_REFUSED(parse_flag("maybe"), "true or false");
}

TEST(Quantities, PrintedValuesReadBackExactly) {
    EXPECT_EQ(to_string(1536_MiB), "1536 MiB");
    EXPECT_EQ(to_string(2'500_ns), "2.5 us");
    EXPECT_EQ(to_string(1401_MHz), "1401 MHz");
    for (std::uint64_t n = 0; n < std::uint64_t{1} << 48; n = n * 10 + n % 7 + 1) {
        EXPECT_EQ(parse_time(to_string(Time(n))).count(), n);
        EXPECT_EQ(parse_bytes(to_string(Bytes(n << 10))).count(), n << 10);
        EXPECT_EQ(parse_frequency(to_string(Frequency(n))).count(), n);
        EXPECT_EQ(parse_bandwidth(to_string(Bandwidth(n * 1000))).count(), n * 1000);
    }
}

std::string flow_of(std::string_view text) { return yaml::parse(text, "f.yaml").flow(); }

TEST(Yaml, EncodingsAndLineEndsDoNotMatter) {
    using namespace std::string_literals;
    for (const std::string& text :
         {"a: é\nb: 2\n"s, "a: é\r\nb: 2\r\n"s, "\ufeffa: é\nb: 2"s, "# caf\xe9 \x96\na: é # \xfc\nb: 2"s,
          "\xff\xfe"
          "a\0:\0 \0\xe9\0\n\0b\0:\0 \0"
          "2\0"s,
          "\0a\0:\0 \0\xe9\0\n\0b\0:\0 \0"
          "2"s,
          "---\na: \"é\"\nb: !!int 2\n...\n"s, "{\"a\": \"é\",\n\t\"b\": 2}"s}) {
        EXPECT_EQ(flow_of(text), "{a: é, b: 2}");
    }
}

TEST(Yaml, AValueKeepsEveryCharacter) {
    EXPECT_EQ(flow_of("? a\n: {name: is it ? fast?, b: '?'}"), "{a: {name: 'is it ? fast?', b: '?'}}");
    EXPECT_EQ(yaml::parse("a: '\u00a0x\u200b\ufeff'", "").at("a").text(), "\u00a0x\u200b\ufeff");
    EXPECT_EQ(yaml::parse("a: 5\u00a0cats", "").at("a").text(), "5\u00a0cats");
}

TEST(Yaml, WhatIsNotPlainUnicodeIsNamed) {
    EXPECT_REFUSED(flow_of("a: 1\nb: caf\xe9"), "f.yaml:2: the byte 0xE9 after 'caf' is not UTF-8");
    EXPECT_REFUSED(flow_of("a:\n\u00a0\u00a0b: 1"), "f.yaml:2:", "no-break space");
    EXPECT_REFUSED(flow_of("a:\u00a01\nb: 2"), "line 1 holds a no-break space");
    EXPECT_REFUSED(flow_of("a: 1\n\ufeffb: 2"), "f.yaml:2:", "byte-order mark");
    EXPECT_REFUSED(flow_of("# note\ra: 1\r"), "f.yaml:1:", "carriage return");
}

TEST(Yaml, ACommaThatMayMarkThousandsIsRefused) {
    EXPECT_REFUSED(flow_of("n: [1,024, 2,048]"), "f.yaml:1: n: the comma in '1,024' is ambiguous");
    EXPECT_REFUSED(flow_of("n: [500, 1,500]"), "'1,500' is ambiguous");
    EXPECT_REFUSED(flow_of("n: [1,000MHz]"), "ambiguous");
    EXPECT_REFUSED(flow_of("n: {from: 1,024, to: 4,096}"), "from: the comma in '1,024' is ambiguous");
    EXPECT_EQ(flow_of("[[64,128,256], [1, 100], [1,2, 3,400]]"),
              "[[64, 128, 256], [1, 100], [1, 2, 3, 400]]");
}

TEST(Yaml, AMappingsOwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
    EXPECT_EQ(
        flow_of("x-one: &one {a: 1, b: 1}\nx-two: &two {b: 2, c: 2}\nm: {<<: [*one, *two], a: 3}\nn: *one"),
        "{m: {b: 1, c: 2, a: 3}, n: {a: 1, b: 1}}");
}

TEST(Yaml, ARefusalNamesFileLineKeyAndValue) {
    const yaml::Node document = yaml::parse("# note\nCount: 1S\npolcy: gto\nlist: [1]\n", "f.yaml");
    EXPECT_REFUSED(document.at("count").whole(), "f.yaml:2: Count: '1S'");
    EXPECT_REFUSED(document.allow({"count", "policy", "list"}), "f.yaml:3: unknown key 'polcy'",
                   "did you mean 'policy'");
    EXPECT_REFUSED(document.at("list").text(), "f.yaml:4: list: expected one value, found a list");
    EXPECT_REFUSED(document.at("list").items()[0].whole(2, 9), "valid: 2 to 9");
    EXPECT_REFUSED(document.at("size"), "'size' is missing");
}

TEST(Yaml, WhatCouldBeReadTwoWaysIsRefused) {
    EXPECT_REFUSED(flow_of("a: 1\nb: 2\nA: 3"), "f.yaml:3: duplicate key 'A'", "line 1");
    EXPECT_REFUSED(flow_of("a: 1\n---\na: 2"), "f.yaml:3:", "second document");
    EXPECT_REFUSED(flow_of("a: !include b.yaml"), "'!include'");
    EXPECT_REFUSED(flow_of("a:\n\tb: 1"), "f.yaml:2:", "not tabs");
    EXPECT_REFUSED(flow_of("a: [1, 2\nb: 3"), "starts on line 1");
    EXPECT_REFUSED(flow_of("a: &a [*a]"), "inside the value that it names");
    EXPECT_REFUSED(flow_of("a: 1\nb: *c"), "f.yaml:2:", "no anchor");
    EXPECT_REFUSED(flow_of("a: 1\nb: 'x\nc: 2\n"), "f.yaml:2:", "never closed");
    EXPECT_REFUSED(flow_of("[1]\n, 2"), "f.yaml:2:", "comma");
    EXPECT_REFUSED(yaml::parse("a:\n\n\nb: 1", "f.yaml").at("a").text(), "f.yaml:1: a: expected one value");
    EXPECT_REFUSED(flow_of("a: 1\nb: \x01"), "f.yaml:2: not a text file");
}

TEST(Yaml, NestingAndAliasExpansionAreLimited) {
    const auto nested = [](unsigned depth) {
        return std::string(depth, '[') + "1" + std::string(depth, ']');
    };
    EXPECT_EQ(flow_of(nested(yaml::deepest_nesting)), nested(yaml::deepest_nesting));
    EXPECT_REFUSED(flow_of(nested(yaml::deepest_nesting + 1)), "limit of 64");
    EXPECT_REFUSED(flow_of(nested(100'000)), "limit of 64");

    std::string doubling = "a0: &a0 1\n", deepening = doubling;
    for (int level = 1; level < 100; ++level) {
        const std::string own = "a" + std::to_string(level), last = "*a" + std::to_string(level - 1);
        doubling.append(own)
            .append(": &")
            .append(own)
            .append(" [")
            .append(last)
            .append(", ")
            .append(last)
            .append("]\n");
        deepening.append(own).append(": &").append(own).append(" [").append(last).append("]\n");
    }
    EXPECT_REFUSED(flow_of(doubling), "limit of 2000000");
    EXPECT_REFUSED(flow_of(deepening), "limit of 64");
}

TEST(InputFiles, OneThatIsMissingEndlessOrAFolderIsRefused) {
    const ScratchFolder folder;
    EXPECT_REFUSED(yaml::load(folder.file("no.yaml"), {"w.yaml", 7}), "w.yaml:7: cannot read",
                   "No such file");
    EXPECT_REFUSED(yaml::load(folder.path()), "Is a directory");
    EXPECT_REFUSED(yaml::load("/dev/zero"), "limit of 16 MiB");
    EXPECT_EQ(read_file(folder.write("four", "1234"), 4_B), "1234");
    EXPECT_REFUSED(read_file(folder.file("four"), 3_B), "limit of 3 B");
}

TEST(InputFiles, TextLosesOnlyItsByteOrderMarkAndUtf16IsNamed) {
    using namespace std::string_literals;
    const ScratchFolder folder;
    EXPECT_EQ(read_text_file(folder.write("k.ptx", "\ufeff// \xe9\r\n"), 1_KiB), "// \xe9\r\n");
    EXPECT_REFUSED(read_text_file(folder.write("k.ptx", "\xff\xfe/\0/\0"s), 1_KiB),
                   "k.ptx: the file is in UTF-16");
    EXPECT_REFUSED(read_text_file(folder.write("k.ptx", "// a\r.version 9.0\r"), 1_KiB), "carriage return");
}

std::ptrdiff_t entries_in(const ScratchFolder& folder) {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST(OutputFiles, TheEarlierResultStandsUntilTheCommit) {
    const ScratchFolder folder;
    const std::string path = folder.write("r é.json", "old");
    const std::string large(200'000, 'x');
    OutputFile(path).write(large);
    OutputFile file(path);
    file.write("a");
    file.write(large);
    EXPECT_EQ(read_file(path, 1_MiB), "old");
    file.commit();
    EXPECT_EQ(read_file(path, 1_MiB), "a" + large);
    EXPECT_EQ(entries_in(folder), 1);
}

TEST(OutputFiles, AKillLeavesTheEarlierResult) {
    const ScratchFolder folder;
    const std::string path = folder.write("result", "old");
    const auto write_and_die = [&] {
        OutputFile file(path);
        file.write(std::string(200'000, 'x'));
        std::raise(SIGKILL);
    };
    EXPECT_EXIT(write_and_die(), ::testing::KilledBySignal(SIGKILL), "");
    EXPECT_EQ(read_file(path, 1_MiB), "old");
}

HEDDLE_TEST(OutputFiles, AFullDiskIsReportedAndLeavesTheEarlierResult) {
    const ScratchFolder folder;
    const std::string path = folder.write("result", "old");
    const rlimit room{100'000, 100'000};
    std::signal(SIGXFSZ, SIG_IGN);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &room), 0);
    EXPECT_REFUSED(write_file(path, std::string(200'000, 'x')), "cannot write", "result");
    EXPECT_EQ(read_file(path, 1_MiB), "old");
    EXPECT_EQ(entries_in(folder), 1);
    EXPECT_REFUSED(write_file("/dev/full", "x"), "No space left");
}

TEST(OutputFiles, ABadPathIsRefusedAtOnceAndALinkIsFollowed) {
    const ScratchFolder folder;
    EXPECT_REFUSED(OutputFile(folder.file("no/r.json")), "folder does not exist");
    EXPECT_REFUSED(OutputFile(folder.path()), "Is a directory");
    EXPECT_REFUSED(OutputFile(folder.file(std::string(300, 'n'))), "too long");
    std::filesystem::create_symlink("real", folder.file("link"));
    write_file(folder.file("link"), "new");
    EXPECT_EQ(read_file(folder.file("real"), 1_KiB), "new");
}

}  // namespace
}  // namespace heddle
