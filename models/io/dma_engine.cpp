#include "heddle/models/io/dma_engine.h"

#include <fmt/format.h>

namespace heddle {
namespace {

enum DmaState : std::uint8_t { dma_idle, dma_h2d, dma_d2h, dma_d2d, dma_fill };
constexpr std::array<const char*, 5> dma_state_names = {"idle", "h2d", "d2h", "d2d", "fill"};

/// The tags that PCIe gives a requester; it bounds the bursts of narrow rows, as the buffer does not.
constexpr std::size_t most_bursts = 256;
/// The first read of a carried transfer: the command itself and the data that fits beside it.
constexpr Bytes command_fetch = 256_B;

bool on_host(const Transfer::Side& side) { return side.address >= host_window; }

DmaState state_for(const Transfer& transfer) {
    if (transfer.fill) return dma_fill;
    return on_host(transfer.from) ? dma_h2d : on_host(transfer.to) ? dma_d2h : dma_d2d;
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params)
    : Component(name, "dma"), params_(params) {
    SC_HAS_PROCESS(DmaEngine);
    SC_METHOD(work);
    sensitive << wake_;
    dont_initialize();
}

bool DmaEngine::on_message(Transfer& transfer) {
    sc_assert(transfer_ == nullptr && transfer.size() > 0_B);
    transfer_ = &transfer;
    began_ = kernel_time();
    transfer.start = transfer.carried ? Time::max() : began_;
    room_ = on_host(transfer.from) || on_host(transfer.to) ? params_.buffer : params_.device_buffer;
    read_ = retired_ = column_ = 0_B;
    row_ = slice_ = 0;
    emptied_ = {};
    next_read_ = began_ + (transfer.carried ? 0_ps : params_.setup);
    state_.set(began_, state_for(transfer));
    wake_.notify(delay_until(next_read_));
    return false;
}

void DmaEngine::on_accepted(unsigned /*port*/, Time at) { wake_.notify(delay_until(at)); }

void DmaEngine::on_response(unsigned /*port*/, Payload& payload, Time at) {
    bursts_[static_cast<Transaction&>(payload).tag - first_burst_].answered = at;
    payload.release();
    wake_.notify(delay_until(at));
}

void DmaEngine::work() {
    if (transfer_ == nullptr) return;
    const Time now = kernel_time();
    Time next = now;
    while (next <= now) {
        retire(now);
        if (retired_ == transfer_->size()) return finish(now);
        next = read(now);
        next = std::min(next, write(now));
        if (writing_ > 0) next = std::min(next, bursts_.front().answered);
    }
    if (next != Time::max()) wake_.notify(delay_until(next));
}

void DmaEngine::retire(Time now) {
    const Bytes buffer = transfer_->staging_buffer;
    for (; writing_ > 0 && bursts_.front().answered <= now; --writing_, ++first_burst_) {
        const Bytes before = retired_;
        retired_ += bursts_.front().length;
        bytes_ += bursts_.front().length.count();
        bursts_.pop();
        if (buffer == 0_B || !on_host(transfer_->to)) continue;
        const std::uint64_t index = before / buffer;
        const Bytes filled = retired_ - buffer * index;
        if (filled == buffer || retired_ == transfer_->size()) {
            emptied_[index % 2] = std::max(now, emptied_[1 - index % 2]) + filled / transfer_->staging_rate;
        }
    }
}

Time DmaEngine::write(Time now) {
    while (writing_ < bursts_.size()) {
        const Burst& burst = bursts_[writing_];
        if (burst.answered > now) return burst.answered;
        if (port_for(burst.to).held()) break;
        transfer_->start = std::min(transfer_->start, now);
        send(tlm::TLM_WRITE_COMMAND, burst.to, writing_++, now);
    }
    return Time::max();
}

Time DmaEngine::read(Time now) {
    const Transfer& transfer = *transfer_;
    while (slice_ < transfer.slices) {
        const Time due = std::max(next_read_, staged_at());
        if (due > now) return due;
        const Bytes length = next_length();
        if (read_ - retired_ + length > room_ || bursts_.size() == most_bursts) break;
        if (!transfer.fill && port_for(transfer.from.address).held()) break;

        bursts_.push({address_on(transfer.to), length, now});
        if (!transfer.fill) send(tlm::TLM_READ_COMMAND, address_on(transfer.from), bursts_.size() - 1, now);
        read_ += length;
        column_ += length;
        if (column_ < transfer.width) continue;
        ++descriptors_;
        column_ = 0_B;
        next_read_ = now + params_.descriptor;
        if (++row_ == transfer.rows) {
            row_ = 0;
            ++slice_;
        }
    }
    return Time::max();
}

/// A burst ends with its row, at a boundary in the device's memory, or with a staging buffer.
Bytes DmaEngine::next_length() const {
    const Transfer& transfer = *transfer_;
    const Address device = address_on(on_host(transfer.to) ? transfer.from : transfer.to);
    const Bytes to_boundary = params_.burst - Bytes(device & (params_.burst.count() - 1));
    Bytes length = std::min(transfer.width - column_, to_boundary);
    if (transfer.carried && read_ == 0_B) length = std::min(length, command_fetch);
    const Bytes buffer = transfer.staging_buffer;
    return buffer == 0_B ? length : std::min(length, buffer * (read_ / buffer + 1) - read_);
}

/// When the CPU is done with the staging buffer that the next burst uses.
Time DmaEngine::staged_at() const {
    const Transfer& transfer = *transfer_;
    const Bytes buffer = transfer.staging_buffer;
    if (buffer == 0_B || read_ < buffer) return 0_ps;
    const std::uint64_t index = read_ / buffer;
    if (on_host(transfer.to)) {
        return index >= 2 && retired_ < buffer * (index - 1) ? Time::max() : emptied_[index % 2];
    }
    return began_ + (std::min(buffer * (index + 1), transfer.size()) - buffer) / transfer.staging_rate;
}

Address DmaEngine::address_on(const Transfer::Side& side) const {
    return side.address + (side.slice_pitch * slice_ + side.row_pitch * row_ + column_).count();
}

void DmaEngine::send(tlm::tlm_command command, Address address, std::size_t burst, Time now) {
    Transaction& transaction = pool_.take(command, address, bursts_[burst].length.count());
    transaction.info.traffic = Traffic::copy;
    transaction.info.evict_first = !transfer_->fill && on_host(transfer_->from);
    transaction.tag = first_burst_ + burst;
    bursts_[burst].answered = Time::max();
    const Time answered = port_for(address).send(transaction, now);
    if (answered == Time::max()) return;
    bursts_[burst].answered = answered;
    transaction.release();
}

void DmaEngine::finish(Time now) {
    Transfer& transfer = *std::exchange(transfer_, nullptr);
    transfer.end = now;
    transfer.host_end = std::max({now, emptied_[0], emptied_[1]});
    ++transfers_;
    busy_time_ += (now - began_).count();
    state_.set(now, dma_idle);
    transfers.reply(transfer);
}

void DmaEngine::declare_counters(Counters& counters) const {
    counters.add("transfers", transfers_, "transfers", "Copies and fills finished");
    counters.add("descriptors", descriptors_, "descriptors", "Rows read; a linear copy is one");
    counters.add("bytes", bytes_, "bytes", "Bytes written");
    counters.add("busy_time", busy_time_, "ps", "Time taken by the finished transfers");
}

void DmaEngine::describe_waits(std::vector<std::string>& waits) const {
    if (transfer_ == nullptr) return;
    waits.push_back(fmt::format("{} has written {} of a transfer's {} bytes", name(), retired_.count(),
                                transfer_->size().count()));
    memory_.describe_waits(waits);
    link_.describe_waits(waits);
}

void DmaEngine::declare_probes(Probes& probes) {
    probes.add("state", state_, 3, "What the engine is doing", dma_state_names);
}

}  // namespace heddle
