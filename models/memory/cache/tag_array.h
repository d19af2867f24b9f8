#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "heddle/models/base/host_cache.h"
#include "heddle/models/memory/cache/replacement.h"
#include "heddle/models/memory/divider.h"
#include "heddle/models/memory/memory_params.h"

namespace heddle {

/// The state of one cache line. Bit n of a mask is its nth 32-byte sector.
struct CacheLine {
    static constexpr std::uint32_t no_waiter = ~std::uint32_t{0};

    std::uint64_t number = 0;               ///< Its address, in lines.
    Time ready;                             ///< When its latest fill lands or its latest atomic ends.
    std::uint32_t last_waiter = no_waiter;  ///< Of a circular list that the MissTable keeps.
    std::uint8_t valid = 0;                 ///< Present, or asked for.
    std::uint8_t dirty = 0;                 ///< Dirty and not valid: written in part.
    std::uint8_t pending = 0;               ///< Asked for, and it is not yet known when they will come.
    std::uint8_t fills = 0;                 ///< The requests behind `pending`.

    /// From when it may be written back or replaced, or Time::max() if that is not known yet.
    Time settled_at() const { return fills == 0 ? ready : Time::max(); }
};

/// Which lines a set-associative cache holds, and its replacement policy. The lines take no memory until the
/// first goes in.
class TagArray {
public:
    static constexpr unsigned none = ~0U;

    /// The capacity is `size`, rounded down to whole sets. `access` tells the policy what is being looked up.
    TagArray(const CacheParams& params, Bytes size, unsigned ways, std::function<CacheAccess()> access);

    bool exists() const { return ways_ != 0; }
    /// The array must exist.
    Replacement& policy() const { return *replacement_; }
    unsigned sets() const { return sets_.divisor(); }
    unsigned index_of(unsigned set, unsigned way) const { return set * ways_ + way; }
    CacheLine& operator[](unsigned index) { return lines_[index]; }
    CacheLine& line(unsigned set, unsigned way) { return lines_[index_of(set, way)]; }

    unsigned set_of(std::uint64_t number) const {
        if (index_ == Index::folded) {
            // Fermi's L1 folds bits 6, 7, 8, 10 and 12 of a line's number into its lowest five.
            number ^= ((number >> 6) & 7) | ((number >> 7) & 8) | ((number >> 8) & 16);
        }
        const std::uint64_t tag = sets_.quotient(number), set = number - tag * sets_.divisor();
        return index_ == Index::hashed ? sets_.wrap(set + sets_.scatter(tag)) : set;
    }

    /// Under a hashed index, a bit that follows no stride of line numbers. Otherwise 0.
    unsigned scatter_bit(std::uint64_t number) const {
        return index_ == Index::hashed ? Divider(2).scatter(number) : 0;
    }

    void prefetch_to_host_cache(unsigned set) const {
        if (lines_.empty()) return;
        prefetch_now(&partial_tags_[std::size_t{set} * row_bytes_]);
        prefetch_now(&lines_[index_of(set, 0)], std::min(ways_, 16U) * sizeof(CacheLine));
    }

    /// The way that holds line `number`, or `none`.
    unsigned find(unsigned set, std::uint64_t number) const {
        return first_way(set, partial_tag(number),
                         [&](const CacheLine& line) { return line.number == number; });
    }
    bool holds_line(unsigned set, unsigned way) const {
        return partial_tags_[set * row_bytes_ + way] != empty;
    }
    void touch(unsigned set, unsigned way) { replacement_->on_hit(set, way); }

    /// The way to fill at `at`: an empty one, or else the policy's choice among those that await nothing. If
    /// each awaits a fill then, the one that gets it first, or `none` if no time is known.
    unsigned victim(unsigned set, Time at);
    /// The policy's choice among the clean lines of a full set that await nothing, or `none`.
    unsigned clean_victim(unsigned set, Time at);
    /// `position` is in the set's order of replacement, as in Placement.
    void insert(unsigned set, unsigned way, std::uint64_t number, unsigned position);

    /// The index of a new line that belongs to no set. Every line may move.
    unsigned add_spare_line();

    /// Forgets a line, dirty or not. A fill on its way still holds the place until it lands.
    void drop(unsigned set, unsigned way) {
        partial_tags_[set * row_bytes_ + way] = empty;
        line(set, way).dirty = 0;
    }
    void drop_all();
    /// Also forgets when each line falls free. No fill may be on its way.
    void clear();

private:
    enum class Index : std::uint8_t { linear, folded, hashed };

    // Each way has a partial tag of one byte: a hash of its line's number, or `empty`. A set's are padded
    // with zeros to whole words.
    static constexpr std::uint8_t empty = 1;
    static constexpr unsigned word_bytes = sizeof(std::uint64_t);
    static constexpr std::uint64_t ones = 0x0101'0101'0101'0101, top_bits = 0x80 * ones;
    static std::uint64_t word_at(const std::uint8_t* tags) {
        std::uint64_t word = 0;
        std::memcpy(&word, tags, word_bytes);
        return word;
    }
    static std::uint8_t partial_tag(std::uint64_t number) {
        return ((number * Divider::golden_ratio) >> 57) | 0x80;
    }

    /// The first way of a set that has the partial tag `wanted`, and whose line passes `test`. It compares
    /// eight partial tags at a time. One at a time costs the memory system 1.4% more instructions on spmv
    /// with Fermi's 4 and 8 ways, and grows with the ways.
    template <class Test>
    unsigned first_way(unsigned set, std::uint8_t wanted, Test test) const {
        static_assert(std::endian::native == std::endian::little);
        const std::uint8_t* const row = &partial_tags_[std::size_t{set} * row_bytes_];
        unsigned first = 0;
        do {
            const std::uint64_t word = word_at(row + first) ^ wanted * ones;
            // This sets the top bit of each byte that is now 0. A borrow may set that of a 1 above it too.
            for (auto matches = (word - ones) & ~word & top_bits; matches != 0; matches &= matches - 1) {
                const unsigned way = first + std::countr_zero(matches) / 8;
                if (row[way] == wanted && test(lines_[index_of(set, way)])) [[likely]] {
                    return way;
                }
            }
            first += word_bytes;
        } while (first < row_bytes_);
        return none;
    }
    unsigned ask_policy(unsigned set, Replacement::Ways candidates);
    [[gnu::noinline]] unsigned victim_among_settled(unsigned set, Time at);
    [[gnu::noinline]] void allocate_lines();

    unsigned ways_;
    unsigned row_bytes_;  // Of a set's partial tags.
    Index index_;
    Replacement::Ways all_ways_;
    Divider sets_;
    std::vector<std::uint8_t> partial_tags_;
    std::vector<CacheLine> lines_;
    std::unique_ptr<Replacement> replacement_;
};

}  // namespace heddle
