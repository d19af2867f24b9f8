"""Works out a preset's values from a recording of the microbenchmarks."""

from __future__ import annotations

import math

Figures = dict[str, float]
# A key, its value, and the probes that it follows from.
Row = tuple[str, object, str]

SUB_CORES = 4
WARP_SIZE = 32
SPLITS_KIB = [0, 8, 16, 32, 64, 100, 132, 164, 196, 228]
# No probe reads the L2's clock, so it is taken to stand to the SMs' as on the H100.
CROSSBAR_RATIO = 1700 / 1980

# A kernel waits for SMs that lie farther from the L2 than the one that the probe ran on. Fitted on the H100.
FARTHER_SMS_CLOCKS = 10
# What the keys that stay as in `h100` add to each latency.
L1_PIPELINE_CYCLES = 4
CROSSBAR_ROUND_TRIP_CLOCKS = 109
DRAM_COMMANDS_NS = 32
ONE_BLOCK_CYCLES = 230


def geometry(card: Figures) -> list[Row]:
    major, minor = int(card["card.major"]), int(card["card.minor"])
    shared_kib = int(card["card.sm_shared_bytes"]) // 1024
    splits = [split for split in SPLITS_KIB if split < shared_kib] + [shared_kib]
    values = {
        "compute_capability": f"{major}.{minor}",
        "cubin_target": min(10 * major + minor, 90),
        "sm.count": int(card["card.sms"]),
        "sm.clock": f"{card['card.clock_khz'] / 1000:g} MHz",
        "sm.max_threads": int(card["card.sm_threads"]),
        "sm.max_blocks": int(card["card.sm_blocks"]),
        "sm.registers.count": int(card["card.sm_registers"]),
        "sm.shared.size": f"{shared_kib} KiB",
        "sm.shared.splits": " ".join(map(str, splits)),
        "sm.shared.reserved": f"{card['card.reserved_shared_bytes']:.0f} B",
        "l2.size": f"{card['card.l2_bytes'] / 1024:.0f} KiB",
        "dram.clock": f"{card['card.memory_clock_khz'] / 1000:g} MHz",
        "dram.channels": math.ceil(card["card.bus_bits"] / 64),
        "dma.engines": max(1, min(int(card["card.copy_engines"]), 2)),
    }
    crossbar = ("crossbar.clock", f"{card['card.clock_khz'] / 1000 * CROSSBAR_RATIO:.0f} MHz", "assumed")
    return [*((key, value, "card.*") for key, value in values.items()), crossbar]


def pipes(card: Figures) -> list[Row]:
    def hold(probe: str) -> int:
        """The cycles for which an instruction holds a sub-core's pipe."""
        return max(1, round(card[f"{probe}.interval"] * SUB_CORES))

    rows: list[Row] = []
    probe_of_class = {"fp32": "fp32", "fp32_mul": "fp32", "integer": "minimum"}
    probe_of_class |= {name: name for name in ["logic", "multiply", "shift", "convert", "convert64", "fp64", "special",
                                               "half", "shuffle"]}
    for name, probe in probe_of_class.items():
        rows.append((f"sm.ops.{name}.latency", round(card[f"op.{probe}.latency"]), f"op.{probe}.latency"))
    for pipe, name in [("sp", "logic"), ("sfu", "special"), ("dp", "fp64")]:
        cycles = hold(f"op.{name}")
        rows.append((f"sm.{pipe}.lanes", max(1, round(WARP_SIZE / cycles)), f"op.{name}.interval"))
        rows.append((f"sm.ops.{name}.passes", max(1, round(cycles / WARP_SIZE)), f"op.{name}.interval"))
    # An m16n8k16 product takes its class's passes three times, and the last two lengthen its latency.
    passes = max(1, round(hold("tensor.f16_k16") / 3))
    return rows + [
        ("sm.ops.tensor.passes", passes, "tensor.f16_k16.interval"),
        ("sm.ops.tensor.latency", max(1, round(card["tensor.f16_k16.latency"]) - 2 * passes), "tensor.f16_k16.latency"),
        ("sm.ops.tensor64.passes", min(hold("tensor.f64"), 64), "tensor.f64.interval"),
        ("sm.ops.tensor64.latency", round(card["tensor.f64.latency"]), "tensor.f64.latency"),
        ("sm.ops.barrier.latency", round(card["control.barrier.1"]), "control.barrier.1"),
    ]


def memory(card: Figures) -> list[Row]:
    def width(probe: str, sms: int) -> str:
        """Of one SM's port, in a crossbar clock."""
        return f"{math.ceil(card[f'{probe}:work'] / sms / card[f'{probe}:active_cycles'] / CROSSBAR_RATIO)} B"

    conflicts = card["shared.load4.stride128.latency"] - card["shared.load4.stride4.latency"]
    l2_clocks = (card["latency.l2"] - card["latency.l1"]) * CROSSBAR_RATIO
    # Of the lines that other SMs have written, a quarter have neither their home nor a copy on the reader's side.
    far_cycles = 4 * (card["latency.l2_first_read"] - card["latency.l2"])
    partitioned = far_cycles > card["latency.l2"] / 4
    # Half of the misses cross.
    dram_cycles = card["latency.dram"] - card["latency.l2"] - (far_cycles / 2 if partitioned else 0)
    dram_ns = dram_cycles / card["card.clock_khz"] * 1e6
    kept_dirty = card["kept.write.96:work"] - card["kept.write.96:dram_write"]
    rows: list[Row] = [
        ("sm.shared.latency", round(card["latency.shared"]), "latency.shared"),
        ("sm.shared.pass_latency", round(conflicts / (WARP_SIZE - 1)), "shared.load4.stride128.latency"),
        ("sm.lsu.latency", round(card["latency.l1"]) - L1_PIPELINE_CYCLES, "latency.l1"),
        ("l2.latency", max(1, round(l2_clocks) + FARTHER_SMS_CLOCKS - CROSSBAR_ROUND_TRIP_CLOCKS), "latency.l2"),
        ("l2.partitions", 2 if partitioned else 1, "latency.l2_first_read"),
    ]
    if partitioned:
        rows.append(("l2.far_latency", round(far_cycles * CROSSBAR_RATIO), "latency.l2_first_read"))
    return rows + [
        ("l2.dirty_percent", max(1, min(round(100 * kept_dirty / card["card.l2_bytes"]), 100)), "kept.write.96"),
        ("crossbar.cluster_width", width("common.apart.1", 1), "common.apart.1"),
        ("crossbar.request_width", width("few_sms.write.stream", 4), "few_sms.write.stream"),
        ("dram.latency", f"{max(0, round(dram_ns) - DRAM_COMMANDS_NS)} ns", "latency.dram"),
    ]


def launches(card: Figures) -> list[Row]:
    batch, blocks = 5, 16384
    one, many = card["launch.empty.1x32:cycles"], card[f"launch.empty.{blocks}x32:cycles"]
    return [
        ("block_scheduler.launch_latency", max(0, round(one) - ONE_BLOCK_CYCLES), "launch.empty.1x32"),
        ("block_scheduler.batch", batch, "only its ratio to the interval is measured"),
        ("block_scheduler.interval", max(1, round(batch * (many - one) / blocks)), f"launch.empty.{blocks}x32"),
        ("host.launch_cost", f"{card['host.launch_us']:.1f} us", "host.launch_us"),
    ]


def preset_of(card: Figures) -> str:
    """A config file. It raises KeyError for a probe that is missing."""
    lines = ["# From scripts/calibrate. Set dram.size and l1.size from the card's data sheet; every other key is the H100's.",
             "extends: h100", "name: Calibrated card"]
    for key, value, source in geometry(card) + pipes(card) + memory(card) + launches(card):
        lines.append(f"{f'{key}: {value}':42} # {source}")
    return "\n".join(lines) + "\n"
