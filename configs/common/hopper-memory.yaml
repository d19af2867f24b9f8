# Hopper's memory system. A card adds its data sheet: dram.size, dram.clock, dram.ecc and crossbar.clock.
# The load/store unit adds sm.lsu.latency to every latency here.
l1:
  size: 28KiB              # PG: 256 KiB, less the largest shared memory
  large_size: 0            # The split has more than two settings
  line_size: 128B          # CAL
  ways: 8                  # unverified
  large_ways: 8            # unverified
  sectored: true           # CAL
  index: hashed            # unverified
  replacement: lru         # unverified
  latency: 4               # fitted, with sm.lsu.latency
  width: 512B              # CAL: four lines; the banks set the limit
  write_through: true      # CAL: a load of what was just stored hits, and local stores reach the L2
  merge_lines: 24          # fitted: on the card, stores that take turns at 16 lines are merged, and at 28 few are
  merge_cycles: 50         # fitted: on the card, stores to a whole line that are 217 cycles apart are not merged
  allocate_on_fill: false  # unverified
  miss_registers: 512      # fitted
  write_buffers: 256       # fitted
texture_cache:             # The card fetches textures through its L1
  size: 128KiB             # unverified
  line_size: 128B          # unverified
  ways: 8                  # unverified
  sectored: true           # unverified
  index: hashed            # unverified
  replacement: lru         # unverified
  latency: 66              # CAL
  width: 32B               # CAL
  efficiency: 1            # unverified
  miss_registers: 512      # unverified
constant_cache:
  size: 64KiB              # unverified: both of the card's levels
  line_size: 256B          # unverified
  ways: 8                  # unverified
  sectored: false          # unverified
  index: linear            # unverified
  replacement: lru         # unverified
  latency: 1               # CAL
  width: 16B               # CAL: an address every 2 cycles
  miss_registers: 8        # unverified
l2:
  size: 50MiB              # CAL
  line_size: 128B          # CAL
  ways: 16                 # unverified
  sectored: true           # CAL
  index: hashed            # unverified
  replacement: hinted      # CAL: an upload does not push out what kernels have read
  latency: 110             # fitted, with crossbar.latency: CAL's hits take 275 to 290 cycles
  width: 64B               # fitted
  miss_registers: 256      # fitted
  write_buffers: 64        # unverified
  dirty_percent: 48        # CAL: a kernel's stores start to reach the DRAM after 24 MiB
  merge_efficiency: 1      # unverified
  partial_write_cycles: 0  # CAL
  atomic_lanes: 8          # CAL: a sector a clock
  atomic_interval: 1       # CAL
  float_atomic_interval: 3 # CAL
  request_cycles: 1        # fitted
  partitions: 2            # CAL
  far_latency: 150         # CAL: an atomic takes 284 cycles or 461
  far_width: 28B           # fitted: CAL reads an upload at 2,100 bytes a shader clock
  far_cycles: 2            # CAL: the card makes 33 scattered atomics or stores a shader clock
  fetch_size: 64B          # CAL
  completes_sectors: true  # Stands for byte masks
  copy_dirty_percent: 1    # CAL: an upload leaves about 0.5 MiB dirty
  spares_dirty: true       # CAL: reads push dirty lines out half as fast as clean ones
  dirty_at_start: 4608KiB  # CAL: a first kernel that only reads makes the DRAM write 3.5 to 5 MiB
crossbar:
  latency: 50              # fitted, with l2.latency
  cluster_size: 2          # fitted: one SM stores 31 bytes a shader clock, and all together 17 each
  cluster_width: 84B       # CAL: one SM loads 72 bytes a shader clock
  request_width: 37B       # CAL: 32 bytes a shader clock
  byte_masks: true         # CAL
  channel_width: 64B       # fitted
  write_width: 64B         # fitted
  input_buffer: 32         # unverified
  efficiency: 0.9          # CAL: all SMs together load 3,900 bytes a shader clock
  merge_reads: 4           # CAL: a line that every SM reads is served four times as fast
  merge_groups: 8          # HOP: the GPCs
  output_queue: 64         # unverified
tlb:
  page_size: 32MiB         # unverified: what one walk brings in
  l1_entries: 64           # CAL: latency does not rise with the footprint, up to 1 GiB
  l2_entries: 4096         # unverified
  l2_latency: 14           # unverified
  walk_latency: 1000       # fitted: a program's first launch takes 700 to 1,900 cycles longer
  walkers: 16              # unverified
  copies: false            # CAL: it does so after an upload too
dram:
  channels: 80             # CAL: 5120 bits, as five stacks of 16 channels
  bus_bits: 64
  transfers_per_clock: 2   # CAL
  burst_length: 4          # CAL: a write-back may be of 32 bytes
  write_masks: false       # CAL: a sector that is written in part is read too
  banks: 64                # unverified
  bank_groups: 4           # unverified
  row_size: 2KiB           # unverified: 1 KiB in each of two pseudo-channels
  address_map: hashed      # unverified
  interleave: 512B         # CAL: atomics on 1 KiB run twice as fast as on one line
  bank_map: hashed         # unverified
  scheduler: frfcfs        # unverified
  row_policy: open         # unverified
  efficiency: 1            # unverified
  read_queue: 64           # fitted
  write_queue: 64          # fitted
  write_batch: 64          # fitted
  latency: 130ns           # fitted: CAL's miss takes 679 cycles
  timing:                  # unverified
    rcd: 14ns
    rp: 14ns
    ras: 28ns
    rrd: 2.25ns
    cl: 14ns
    wr: 10ns
    wtr: 2.5ns
    rtp: 4ns
    wl: 12
    ccd_long: 2
    turnaround: 4
    refi: 3.9us
    rfc: 120ns
    faw: 0ns
