// Puts into a cache what accesses that were not timed would have left there.
#include <algorithm>

#include "heddle/models/base/kernel_time.h"
#include "heddle/models/memory/cache/cache.h"

namespace heddle {

/// Puts in what the driver wrote before the program began. That waits for the first access, so that a slice
/// which has none takes no memory.
[[gnu::noinline]] void Cache::warm_start() {
    untouched_ = false;
    choose_path();
    const Address line = setup_.line_size.count(), end = setup_.memory_size.count() / line * line;
    const unsigned whole = (1U << (line / sector_bytes)) - 1;
    for (Address done = 0; done < std::min<Address>(setup_.dirty_at_start.count(), end); done += line)
        warm(end - done - line, whole, true);
}

void Cache::warm(Address address, unsigned sectors, bool written) {
    if (untouched_) warm_start();
    if (!(written ? caches_writes_ : caches_reads_).has(static_cast<unsigned>(Traffic::global))) return;
    const std::uint64_t number = address >> line_shift_;
    sectors <<= (address & (setup_.line_size.count() - 1)) / sector_bytes;
    installing_.issuer = {};
    installing_.traffic = Traffic::global;
    looking_up_.info = &installing_;
    looking_up_.address = address;
    looking_up_.start = kernel_time();
    looking_up_.kind = written ? CacheAccess::Kind::store : CacheAccess::Kind::load;

    const unsigned set = tags_->set_of(number);
    // Every other access comes from the far partition, and leaves a copy there.
    if (setup_.partitioned && (set ^ 1) != tags_->sets()) {
        warms_far_side_ = !warms_far_side_;
        if (warms_far_side_) warm_line(set ^ 1, number, sectors);
    }
    const unsigned index = warm_line(set, number, written ? sectors : widen(sectors));
    if (!written || index == TagArray::none) return;
    DirtyLines& dirty_lines = write_policy_.dirty_lines(false);
    if (dirty_lines.limited() && (*tags_)[index].dirty == 0) {
        if (dirty_lines.at_limit()) {
            if (CacheLine* const earliest = dirty_lines.earliest(*tags_)) earliest->dirty = 0;
            dirty_lines.forget_earliest();
        }
        dirty_lines.add(index, number);
    }
    (*tags_)[index].dirty |= sectors;
}

bool Cache::complete(Address address, unsigned sectors) {
    if (!tags_->exists()) return false;
    const std::uint64_t number = address >> line_shift_;
    sectors <<= (address & (setup_.line_size.count() - 1)) / sector_bytes;
    const unsigned set = tags_->set_of(number), way = tags_->find(set, number);
    if (way == TagArray::none || (sectors & ~tags_->line(set, way).dirty) != 0) return false;
    if (!setup_.completes_sectors) return true;
    tags_->line(set, way).valid |= sectors;
    if (!setup_.partitioned || (set ^ 1) == tags_->sets()) return true;
    if (const unsigned copy = tags_->find(set ^ 1, number); copy != TagArray::none)
        tags_->line(set ^ 1, copy).valid |= sectors;
    return true;
}

/// Returns the line's index, or none if it or the whole set waits for a timed fill.
unsigned Cache::warm_line(unsigned set, std::uint64_t number, unsigned sectors) {
    unsigned way = tags_->find(set, number);
    if (way != TagArray::none) {
        tags_->touch(set, way);
    } else {
        if (is_buffered(set, number)) return TagArray::none;
        way = tags_->victim(set, looking_up_.start);
        if (way == TagArray::none || tags_->line(set, way).settled_at() > looking_up_.start)
            return TagArray::none;
        tags_->insert(set, way, number, 0);
    }
    tags_->line(set, way).valid |= sectors;
    return tags_->index_of(set, way);
}

}  // namespace heddle
