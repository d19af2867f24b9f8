#include <bit>

#include "heddle/models/isa/flow/flow.h"
#include "sc_tests/support.h"

namespace heddle::ptx {
namespace {

using isa::no_segment;
using End = isa::Segment::End;

const std::string modern_header = ".version 8.0\n.target sm_75\n.address_size 64\n";

/// The body's first line is line 5 of the file, if nothing stands `outside`.
std::shared_ptr<const Module> module_with(const std::string& body, const std::string& outside = "",
                                          const std::string& header = modern_header) {
    return std::make_shared<const Module>(header + outside +
                                              ".entry k(.param .u32 n) { .reg .b32 %r<9>; .reg .b64 %rd<9>; "
                                              ".reg .f32 %f<9>; .reg .pred %p<9>;\n" +
                                              body + "\n}\n",
                                          "k.ptx");
}

const Body& body_of(const std::shared_ptr<const Module>& module) {
    return module->body(module->find_function("k").value());
}

isa::Flow flow_of(const std::string& body, unsigned predication_limit = 0, const std::string& outside = "") {
    const auto module = module_with(body, outside);
    return {module, module->find_function("k").value(), {predication_limit}};
}

TEST(Ptx, ModifiersAndOperandsAreDecoded) {
    const auto module = module_with(
        "@!%p1 ld.volatile.global.v2.f32 {%f1, %f2}, [%rd1+-8];\n"
        "setp.lo.and.u32 %p2|%p3, %r1, 7, !%p1;\n mad.wide.s32 %rd2, %r1, -1, 2;");
    const auto& code = body_of(module).instructions;
    EXPECT_TRUE(code[0].guard.negated && code[0].has(Flag::volatile_));
    EXPECT_EQ(code[0].space, Space::global);
    EXPECT_EQ(code[0].results.size(), 2U);
    EXPECT_EQ(static_cast<std::int64_t>(code[0].address.value), -8);
    EXPECT_EQ(code[1].compare, Compare::lt);
    EXPECT_EQ(code[1].mode, Mode::and_);
    EXPECT_EQ(code[1].results.size(), 2U);
    EXPECT_TRUE(code[1].sources[2].negated);
    EXPECT_EQ(code[2].sources[1].value, 0xffffffffU);
    EXPECT_EQ(code[2].sources[2].type, Type::s64);
    EXPECT_EQ(code[3].opcode, Opcode::ret);
}

TEST(Ptx, NumbersTakeTheTypeOfTheirOperand) {
    const std::pair<std::string, std::uint64_t> cases[] = {
        {"mov.u32 %r1, 0x1F", 31},
        {"mov.u32 %r1, 017", 15},
        {"mov.u32 %r1, 0b101U", 5},
        {"mov.u32 %r1, 2 + 3 * (1 << 2) - (7 > 2 ? 1 : 0)", 13},
        {"mov.s32 %r1, -7 / 2", 0xfffffffd},
        {"mov.u64 %rd1, 18446744073709551615", ~0ULL},
        {"mov.f32 %f1, 1.5e+1", std::bit_cast<std::uint32_t>(15.0F)},
        {"mov.f32 %f1, 0d3FF8000000000000", 0x3fc00000},
        {"mov.f32 %f1, -0f7FC00001", 0xffc00001},
        {"mov.f64 %rd1, 0f3FC00000", 0x3ff8000000000000}};
    for (const auto& [text, bits] : cases) {
        EXPECT_EQ(body_of(module_with(text + ";")).instructions[0].sources[0].value, bits) << text;
    }
}

TEST(Ptx, InnerScopesHideRegistersAndLabels) {
    const auto module = module_with(
        "mov.u32 %r1, 1;\n{ .reg.b32 %r1; L: mov.u32 %r1, 2; bra L; }\n"
        "{ bra L; mov.u32 %r1, 3; L: }");
    const auto& code = body_of(module).instructions;
    EXPECT_NE(code[1].results[0].index, code[0].results[0].index);
    EXPECT_EQ(code[4].results[0].index, code[0].results[0].index);
    EXPECT_EQ(code[2].address.index, 1U);
    EXPECT_EQ(code[3].address.index, 5U);
}

TEST(Ptx, VectorRegistersAreTheirElements) {
    const auto module =
        module_with(".reg .v2 .f32 v;\nld.global.v2.f32 v, [%rd1];\nmov.f32 %f1, v.y;\nmov.b64 %rd1, v;");
    const auto& code = body_of(module).instructions;
    EXPECT_EQ(code[1].sources[0].index, code[0].results[1].index);
    EXPECT_EQ(code[2].opcode, Opcode::pack);
}

TEST(Ptx, VideoSelectorsAreNibblesAndMasks) {
    const auto module = module_with("vabsdiff4.u32.u32.u32.add %r1.b20, %r2.b3210, %r3.b7654, %r4;");
    const Instruction& in = body_of(module).instructions[0];
    EXPECT_EQ(in.vector, 4);
    EXPECT_EQ(in.results[0].value, 0b101U);
    EXPECT_EQ(in.sources[1].value, 0x7654U);
}

TEST(Ptx, InitialValuesFillArraysRowByRow) {
    const auto module =
        module_with("",
                    ".const .u16 grid[][3] = {{1, 2}, {4}};\n.global .u64 to[2] = {0, generic(grid)+2};\n"
                    ".global .u8 packed[2] = {0xFF(to), 0xFF00(to)};\n");
    const auto& variables = module->variables();
    EXPECT_EQ(variables[0].size, 12U);
    EXPECT_EQ(variables[0].initial, (std::vector<std::uint8_t>{1, 0, 2, 0, 0, 0, 4, 0}));
    const Relocation& pointer = variables[1].relocations.at(0);
    EXPECT_TRUE(pointer.generic && pointer.offset == 8 && pointer.target.index == 0 &&
                pointer.target.value == 2);
    EXPECT_EQ(variables[2].relocations.at(1).first_byte, 1);
}

TEST(Ptx, ParametersAreAlignedAsInC) {
    const Module module(
        modern_header +
            ".entry e(.param .u8 a, .param .u64 .ptr .global .align 16 b, .param .align 4 .b8 c[6],"
            " .param .f32 d) .maxntid 16, 8 .maxnreg 20 { ret; }",
        "e.ptx");
    const Function& entry = module.functions()[0];
    EXPECT_EQ(entry.parameters[1].offset, 8U);
    EXPECT_EQ(entry.parameters[3].offset, 24U);
    EXPECT_EQ(entry.parameter_bytes, 28U);
    EXPECT_EQ(entry.max_threads, 128U);
    EXPECT_EQ(entry.max_registers, 20U);
}

TEST(Ptx, InlinedLinesKnowTheirOutermostCall) {
    const auto module = module_with(
        ".loc 2 10 1\n.loc 1 20 1, function_name $a, inlined_at 2 10 1\n"
        ".loc 1 30 1, function_name $b+4, inlined_at 1 20 1\nexit;",
        ".file 1 \"a.h\", 5, 6\n.file 2 \"dir\" \"k.cu\"\n.section .debug_str { $a: .b8 1, 0 }\n");
    const Instruction& in = body_of(module).instructions[0];
    EXPECT_EQ(in.source.line, 30U);
    EXPECT_EQ(in.inlined_at.line, 10U);
    EXPECT_EQ(module->source_files()[in.inlined_at.file], "dir/k.cu");
}

TEST(Ptx, OldPtxHasItsOwnDefaults) {
    const Module module(
        "\xEF\xBB\xBF.version 1.3\r\n.target sm_13\r\n.entry k\r\n{\r\n.param .u32 out;\r\n"
        ".const .f32 one = 1.0;\r\n.reg .f32 a; /* } */\r\nmad.f32 a, a, a, a;\r\ndiv.f32 a, a, a;\r\n"
        "ld.const.f32 a, [one];\r\n}\r\n@@DWARF .byte 1\r\n",
        "old.ptx");
    EXPECT_EQ(module.units()[0].address_bits, 32U);
    EXPECT_EQ(module.functions()[0].parameter_bytes, 4U);
    const auto& code = module.body(0).instructions;
    EXPECT_TRUE(code[0].has(Flag::truncated) && code[0].has(Flag::ftz) && code[1].has(Flag::approx));
    EXPECT_EQ(code[0].line, 8U);
    EXPECT_EQ(code[2].address.kind, Operand::Kind::module_variable);
}

TEST(Ptx, UnitsShareOnlyTheirVisibleNames) {
    const auto unit = [](const std::string& text) {
        return Source{"u.ptx", std::make_shared<const std::string>(modern_header + text)};
    };
    const Module module(
        {unit(".extern .func f();\n.global .u32 own;\n.weak .global .u32 w = 1;\n.extern .global .u32 e[];"),
         unit(".visible .func f() { ret; }\n.global .u32 own;\n.visible .global .u32 w = 2;\n"
              ".visible .global .u32 e[4];")});
    ASSERT_EQ(module.functions().size(), 1U);
    EXPECT_EQ(module.functions()[0].unit, 1U);
    ASSERT_EQ(module.variables().size(), 4U);
    EXPECT_EQ(module.variables()[1].initial[0], 2);
    EXPECT_EQ(module.variables()[2].size, 16U);
    EXPECT_REFUSED(Module({unit(".visible .func f() {}"), unit(".visible .func f() {}")}), "u.ptx:4",
                   "defined twice");
}

TEST(Ptx, AFaultyBodyFailsOnlyItsOwnKernel) {
    const auto module = module_with("ret;", ".entry other() {\n wgmma.fence.sync.aligned; }\n");
    EXPECT_EQ(body_of(module).instructions.size(), 1U);
    EXPECT_REFUSED(module->body(0), "k.ptx:5", "wgmma.fence", "not supported");
}

TEST(Ptx, FaultyInstructionsAreRefusedWithLineAndCause) {
    const std::pair<std::string, const char*> cases[] = {
        {"addd.u32 %r1, %r1, 1;", "did you mean 'add'"},
        {"add.u32 %r1, %r1;", "takes 3 operands, not 2"},
        {"add.u32 %r1, %r9, 1;", "'%r9' is not declared"},
        {"add.u32 %r1, %rd1, 1;", "needs a .u32 where it has a .b64"},
        {"add %r1, %r1, 1;", "needs 1 type"},
        {"add.u32 4, %r1, 1;", "cannot write to '4'"},
        {"vadd.u32.u32.u32 %r1, %r1.b23, %r1;", "cannot select the part"},
        {"vadd.u32.u32.u32 %r1, %r1.h2, %r1;", "cannot select the part"},
        {"vadd2.u32.u32.u32 %r1, %r1.h74, %r1, %r1;", "cannot select the part"},
        {"add.u32 %r1, %r1, 1.5;", "floating-point number"},
        {"add.wide.u32 %r1, %r1, 1;", "does not take .wide"},
        {"add.rn.rz.f32 %f1, %f1, %f1;", "exclude each other"},
        {"mul.u32 %r1, %r1, 3;", "needs .lo"},
        {"cvt.s32.f32 %r1, %f1;", "needs .rni"},
        {"sqrt.f32 %f1, %f1;", "either .approx"},
        {"setp.u32 %p1, %r1, 0;", "needs a comparison"},
        {"@%r1 ret;", "must be a predicate"},
        {"bra NOWHERE;", "'NOWHERE' is not defined"},
        {"L: L: ret;", "defined twice"},
        {"ld.global.u32 %r1, %rd1;", "needs an address"},
        {"ld.global.u32 %r1, [n];", "which is in .param"},
        {"st.param.u32 [n], %r1;", "cannot write a kernel's parameter"},
        {"ld.global.v4.u32 {%r1, %r2}, [%rd1];", "a vector of 4"},
        {"mov.u32 %r1, %tid;", "%tid.x"},
        {"mov.u32 %r1, 1 / 0;", "divides by zero"},
        {"mov.u64 %rd1, 99999999999999999999;", "fits in 64 bits"},
        {"call k, (%r1);", "is a kernel"},
        {".local .b8 huge[1073741824];", "larger than any"},
        {".reg .b32 %x<999999999>;", "register count"},
        {"mov.u32 %r1, " + std::string(5000, '(') + "1;", "deeper than the limit of 100"},
        {std::string(5000, '{') + std::string(5000, '}'), "deeper than the limit of 1000"}};
    for (const auto& one : cases) EXPECT_REFUSED(body_of(module_with(one.first)), "k.ptx:5:", one.second);
}

TEST(Ptx, FaultyFilesAreRefusedWithLineAndCause) {
    EXPECT_REFUSED(Module("", "k.ptx"), "k.ptx:1", ".version");
    EXPECT_REFUSED(Module("\x7f"
                          "ELF",
                          "k.ptx"),
                   "k.ptx:1", "plain text");
    const std::pair<std::string, const char*> cases[] = {
        {".entry k() {\nret;", "never closed"},
        {"/* note", "never closed"},
        {"#define N 4", "preprocessor"},
        {".global .u32 a[2] = {1, 2, 3};", "more initial values"},
        {".global .align 3 .b8 a[2];", "power of two"},
        {".global .b8 a[4294967296][4294967296];", "larger than any"},
        {".shared .u32 a = 1;", "cannot have an initial value"}};
    for (const auto& one : cases)
        EXPECT_REFUSED(Module(modern_header + one.first, "k.ptx"), "k.ptx:4:", one.second);
}

TEST(Ptx, NoTruncationOfACompilersOutputCrashesTheParser) {
    const std::string text = read_file(testing::example("vecadd.ptx"), 1_MiB);
    std::size_t accepted = 0;
    for (std::size_t length = 0; length <= text.size(); ++length) {
        try {
            const Module module(text.substr(0, length), "cut.ptx");
            if (!module.functions().empty() && !module.body(0).instructions.empty()) ++accepted;
        } catch (const InputError& error) {
            ASSERT_TRUE(testing::mentions(error.what(), {"cut.ptx:"}));
        }
    }
    EXPECT_GT(accepted, 0U);
    EXPECT_LE(accepted, text.size() - text.rfind('}'));
}

const std::string if_else =
    "@%p1 bra ELSE;\nadd.u32 %r1, %r1, 1;\nbra.uni JOIN;\nELSE: add.u32 %r1, %r1, 2;\nJOIN: st.global.u32 "
    "[%rd1], %r1;";

TEST(Flow, TheSidesOfABranchReconvergeWhereTheyMeet) {
    const isa::Flow flow = flow_of(if_else);
    ASSERT_EQ(flow.segments.size(), 4U);
    EXPECT_EQ(flow.segments[0].target, 2U);
    EXPECT_EQ(flow.segments[0].next, 1U);
    EXPECT_EQ(flow.segments[0].reconvergence, 3U);
    EXPECT_EQ(flow.segments[3].end, End::exit);
}

TEST(Flow, ALoopWithABreakReconvergesAfterIt) {
    const isa::Flow flow =
        flow_of("TOP: @%p1 bra OUT;\nadd.u32 %r1, %r1, 1;\n@%p2 bra TOP;\nadd.u32 %r1, %r1, 2;\nOUT: ret;");
    EXPECT_TRUE(flow.segments[0].loop_head);
    EXPECT_EQ(flow.segments[0].reconvergence, 3U);
    EXPECT_EQ(flow.segments[1].reconvergence, 3U);
}

TEST(Flow, PathsThatLeaveApartNeverReconverge) {
    EXPECT_EQ(flow_of("@%p1 bra B;\nret;\nB: exit;").segments[0].reconvergence, no_segment);
    EXPECT_EQ(flow_of("A: @%p1 bra A;\nbra A;").segments[0].reconvergence, no_segment);
}

TEST(Flow, ABranchWithinTheLimitBecomesPredication) {
    EXPECT_EQ(flow_of(if_else, 1).segments.size(), 4U);
    const isa::Flow flow = flow_of(if_else, 2);
    ASSERT_EQ(flow.segments.size(), 1U);
    EXPECT_EQ(flow.instructions[0].skip_to, 3U);
    EXPECT_EQ(flow.instructions[2].skip_to, 4U);
    EXPECT_TRUE(flow.instructions[3].rejoins && flow.instructions[4].rejoins);
}

TEST(Flow, ARegionWithABarrierOrASideEntryKeepsItsBranch) {
    EXPECT_EQ(flow_of("@%p1 bra A;\nbar.sync 0;\nA: ret;", 7).instructions[0].skip_to, 0U);
    EXPECT_EQ(flow_of("@%p1 bra A;\nIN: add.u32 %r1, %r1, 1;\nA: @%p2 bra IN;", 7).instructions[0].skip_to,
              0U);
}

TEST(Flow, WhatOtherThreadsCanSeeStartsASegment) {
    const isa::Flow flow = flow_of(
        "ld.param.u32 %r1, [n];\nld.global.u32 %r1, [%rd1];\nst.global.u32 [%rd1], %r1;\n"
        "atom.add.u32 %r1, [%rd1], 1;\nst.volatile.u32 [%rd1], 1;\nmov.u32 %r1, %clock;");
    ASSERT_EQ(flow.segments.size(), 4U);
    EXPECT_EQ(flow.segments[0].slots, 2U);
    EXPECT_TRUE(flow.segments[1].polls && !flow.segments[2].polls && flow.segments[3].polls);
}

TEST(Flow, AJumpTableListsItsSegments) {
    const isa::Flow flow =
        flow_of("T: .branchtargets B, A;\nbrx.idx %r1, T;\nA: add.u32 %r1, %r1, 1;\nB: ret;");
    const auto targets = flow.targets_of(flow.segments[0]);
    EXPECT_EQ(std::vector(targets.begin(), targets.end()), (std::vector<std::uint32_t>{2, 1}));
    EXPECT_EQ(flow.segments[0].reconvergence, 2U);
}

TEST(Flow, OnlySharedVariablesInUseTakeRoom) {
    const isa::Flow flow = flow_of(
        ".shared .align 8 .b8 own[10];\nmov.u32 %r1, own+1;\nmov.u32 %r1, dynamic;\nmov.u32 %r1, first;", 0,
        ".shared .u32 first;\n.shared .u32 unused[99];\n.extern .shared .align 4 .b8 dynamic[];\n");
    EXPECT_EQ(flow.static_shared, 18U);
    EXPECT_EQ(flow.place(flow.routines[0], flow.instructions[0].ptx->sources[0]).offset, 9U);
    EXPECT_EQ(flow.place(flow.routines[0], flow.instructions[1].ptx->sources[0]).offset, 32U);
}

TEST(Flow, AnIndirectCallReachesTheSoundFunctionsThatFit) {
    const isa::Flow flow =
        flow_of("{ .param .b32 x; P: .callprototype ()_ (.param .b32 _); call %rd1, (x), P; }", 0,
                ".func fits(.param .b32 a) { .local .b8 d[20]; }\n.func wide(.param .b64 a) {}\n"
                ".func broken(.param .b32 a) { nonsense; }\n");
    EXPECT_EQ(flow.routines.size(), 2U);
    EXPECT_NE(flow.routine_of(0), nullptr);
    EXPECT_EQ(flow.stack_size, 16U + 32U);
    EXPECT_FALSE(flow.recursive);
    EXPECT_TRUE(flow_of("call f;", 0, ".func f() { call f; }\n").recursive);
}

TEST(Flow, WhatIsNeverDefinedIsRefusedWhereItIsUsed) {
    EXPECT_REFUSED(flow_of("call f;", 0, ".extern .func f();\n"), "k.ptx:6",
                   "'f' is called but never defined");
    EXPECT_REFUSED(flow_of("ld.global.u32 %r1, [g];", 0, ".extern .global .u32 g;\n"), "k.ptx:6", "'g'",
                   "never defined");
}

TEST(Ptx, EscapesInAFileNameAreDecoded) {
    const auto module = module_with("", R"(.file 1 "gr\303\266\303\237e.cu")"
                                        "\n"
                                        R"(.file 2 "a\\b \"c\"\t\dev")"
                                        "\n");
    EXPECT_EQ(module->source_files(), (std::vector<std::string>{"größe.cu", "a\\b \"c\"\t\\dev"}));
}

TEST(Ptx, AFileReadsAsAnEditorSavedItOrNamesTheCause) {
    const auto module =
        module_with("// gr\xf6\xdf\r\nadd.u32 %r1, %r1, 1; /* \x96 */\r", ".file 1 \"\xf6.cu\"\r\n",
                    "\xEF\xBB\xBF.version 8.0\r\n.target sm_75\r\n");
    EXPECT_EQ(body_of(module).instructions[0].line, 6U);
    EXPECT_REFUSED(Module(std::string("\xFF\xFE.\0v\0", 6), "k.ptx"), "k.ptx:1", "UTF-16");
    EXPECT_REFUSED(body_of(module_with("add.u32\xC2\xA0%r1, %r1, 1;")), "k.ptx:5", "0xc2", "no-break space");
}

TEST(Ptx, AKernelInClustersFailsAloneAndANewerTargetIsNamedWithItsRemedy) {
    const std::string header = ".version 8.0\n.target sm_100\n.address_size 64\n";
    const auto module =
        module_with("", ".entry pair() .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }\n", header);
    EXPECT_EQ(body_of(module).instructions.size(), 1U);
    EXPECT_REFUSED(module->body(module->find_function("pair").value()), "k.ptx:4", ".reqnctapercluster");
    EXPECT_REFUSED(
        body_of(module_with("tcgen05.wait::ld.sync.aligned;", "", ".version 8.8\n.target sm_100\n")),
        "'tcgen05.wait::ld.sync.aligned' is not supported", "for sm_100", "code=compute_90");
}

TEST(Ptx, WarpGroupsTheTensorCopyEngineAndClustersAreRefusedByName) {
    for (const std::string mnemonic :
         {"wgmma.commit_group.sync.aligned", "cp.async.bulk.commit_group", "barrier.cluster.arrive",
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes",
          "mapa.shared::cluster.u32", "cp.async.bulk.global.shared::cta.bulk_group",
          "cp.reduce.async.bulk.global.shared::cta.add.u32", "st.async.weak.shared::cluster.u32",
          "setmaxnreg.inc.sync.aligned.u32"}) {
        EXPECT_REFUSED(body_of(module_with(mnemonic + ";")), "k.ptx:5", mnemonic);
    }
    EXPECT_REFUSED(body_of(module_with("mov.u32 %r1, %cluster_ctarank;")), "%cluster_ctarank",
                   "not supported");
}

TEST(Ptx, AMatrixInstructionNeedsAFormThatExistsAndWholeFragments) {
    for (const char* form : {"m16n8k16.row.row.f32.f16.f16.f32", "m16n8k16.row.col.f16.bf16.bf16.f16",
                             "m16n8k16.row.col.f32.tf32.tf32.f32", "m16n8k16.row.col.s32.s8.s4.s32",
                             "m16n8k256.row.col.s32.b1.b1.s32", "row.col.f32.f16.f16.f32"}) {
        EXPECT_REFUSED(
            body_of(module_with(std::string("mma.sync.aligned.") + form + " {%r0}, {%r0}, {%r0}, {%r0};")),
            "k.ptx:5", "do not go together");
    }
    EXPECT_REFUSED(body_of(module_with("wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r0, %r1}, [%rd1];")),
                   "k.ptx:5", "a vector of 8");
    EXPECT_REFUSED(body_of(module_with("cvt.rn.f32.e4m3x2 %f1, %r1;")), "k.ptx:5", "cannot convert");
}

TEST(AssemblerOptions, AreFoundInEverySpelling) {
    using Words = std::vector<std::string>;
    for (const Words& words : {Words{"-maxrregcount=24", "-Xptxas", "-dlcm=cg"},
                               Words{"-O3", "--maxrregcount", "24", "-Xptxas=-v,-dlcm=cg"},
                               Words{"--ptxas-options=-maxrregcount=24,--def-load-cache=cg", "-DX=-dlcm=ca"},
                               Words{"-Xptxas", "-dlcm", "-Xptxas", "cg", "-Xptxas -maxrregcount=24"},
                               Words{"-dlcm=ca --def-load-cache cg  -maxrregcount=24 "}}) {
        const AssemblerOptions options = read_assembler_options(words);
        EXPECT_EQ(options.max_registers, 24U) << words[0];
        EXPECT_EQ(options.loads.unless_written, "cg") << words[0];
    }
    EXPECT_REFUSED(read_assembler_options(Words{"-maxrregcount=many"}), "-maxrregcount", "'many'");
    EXPECT_REFUSED(read_assembler_options(Words{"-Xptxas", "-dlcm=gc"}), "-dlcm", "'gc'", "cg");
    EXPECT_REFUSED(read_assembler_options(Words{"-maxrregcount"}), "needs a value");
}

TEST(AssemblerOptions, YieldToWhatThePtxSaysUnlessTheyAreForced) {
    const auto module_under = [](const std::string& words) {
        const auto text = std::make_shared<const std::string>(
            modern_header +
            ".entry k() { .reg .f32 %f; .reg .b64 %a; ld.global.f32 %f, [%a]; ld.global.ca.f32 %f, [%a];\n"
            "ld.shared.f32 %f, [%a]; st.f32 [%a], %f; mul.f32 %f, %f, %f; }\n"
            ".entry own() .maxnreg 40 { ret; } .entry bounded() .maxntid 64 { ret; }");
        return Module(std::vector<Source>{{"k.ptx", text, read_assembler_options(std::vector{words})}});
    };
    const auto bypasses = [](const Module& module) {
        std::string marks;
        for (unsigned n = 0; n < 4; ++n)
            marks += module.body(0).instructions[n].has(Flag::bypass_l1) ? 'y' : 'n';
        return marks;
    };
    EXPECT_EQ(bypasses(module_under("")), "nnnn");
    EXPECT_EQ(bypasses(module_under("-dlcm=cg")), "ynnn");
    EXPECT_EQ(bypasses(module_under("-flcm=cg -dscm=cg")), "yyny");
    EXPECT_EQ(module_under("-fmad=false").body(0).instructions[4].rounding, Rounding::rn);

    const auto registers = [](const Module& module) {
        std::vector<unsigned> counts;
        for (const Function& function : module.functions()) counts.push_back(function.max_registers);
        return counts;
    };
    EXPECT_EQ(registers(module_under("-maxrregcount=24")), (std::vector<unsigned>{24, 40, 0}));
    EXPECT_EQ(registers(module_under("-maxrregcount=24 --override-directive-values")),
              (std::vector<unsigned>{24, 24, 24}));
}

}  // namespace
}  // namespace heddle::ptx
