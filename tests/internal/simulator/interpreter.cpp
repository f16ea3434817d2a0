#include "internal/simulator/interpreter.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "internal/scalar/arithmetic.hpp"

namespace trine::test {

namespace {

using namespace detail::gpu;
using detail::scalar::Id;
using detail::scalar::Instruction;
using detail::scalar::Opcode;

template <class... Pieces>
[[noreturn]] void refuse(const Pieces&... pieces) {
  throw std::logic_error(detail::text_of(pieces...));
}

// Who has touched a byte of shared memory since the last barrier.
class History {
 public:
  enum Use : std::uint8_t { read, write, update };

  // Returns whether the use conflicts with none of another thread's.
  bool admit(Use use, std::int32_t thread, std::uint64_t barriers) {
    if (std::exchange(barriers_, barriers) != barriers) users_.fill(nobody);
    for (const Use other : {read, write, update}) {
      const bool is_foreign = users_[other] != nobody && users_[other] != thread;
      if (is_foreign && (other != use || use == write)) return false;
    }
    users_[use] = users_[use] == nobody || users_[use] == thread ? thread : several;
    return true;
  }

 private:
  static constexpr std::int32_t nobody = -1;
  static constexpr std::int32_t several = -2;

  std::uint64_t barriers_ = 0;
  std::array<std::int32_t, 3> users_{nobody, nobody, nobody};
};

// Who last stored a byte of a buffer.
struct Writer {
  std::int64_t group = -1;
  std::int32_t thread = 0;
  std::uint32_t buffer_barriers = 0;
};

struct Array {
  std::span<std::byte> bytes;
  std::vector<std::byte> shared;
  std::vector<History> histories;  // Empty for a buffer.
  std::span<Writer> writers;       // Empty unless it is a buffer that may be written.
};

struct Thread {
  std::int32_t number = 0;
  Id next = 0;
  bool counts_faults = true;
  std::vector<Bits> registers;
};

std::uint32_t updated(Atomic operation, std::uint32_t old, std::uint32_t operand) {
  switch (operation) {
    case Atomic::add: return old + operand;
    case Atomic::min: return std::min(old, operand);
    case Atomic::max: return std::max(old, operand);
    case Atomic::bit_and: return old & operand;
    case Atomic::bit_or: return old | operand;
    case Atomic::bit_xor: return old ^ operand;
    case Atomic::exchange: return operand;
    default: refuse("an atomic that the dialect lacks");
  }
}

class KernelRun {
 public:
  KernelRun(const KernelProgram& kernel, const Dispatch& launch, std::uint32_t subgroup_size)
      : kernel_(kernel),
        launch_(launch),
        end_(static_cast<Id>(kernel.program.size())),
        arithmetic_({}, kernel.program),
        targets_(jump_targets(kernel.program)),
        subgroup_size_(std::clamp(subgroup_size, 1U, kernel.group_size)),
        arrays_(kernel.memories.size()),
        threads_(kernel.group_size) {
    auto binding = launch.bindings.begin();
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      Array& array = arrays_[i];
      array.shared.resize(kernel.memories[i].shared_bytes);
      array.histories.resize(array.shared.size());
      array.bytes = array.shared;
      if (!array.shared.empty()) continue;
      const auto& [storage, offset, bytes] = *binding++;
      if (offset + bytes > detail::round_up<std::size_t>(storage->bytes(), 16)) {
        refuse("a binding passes the end of its block");
      }
      array.bytes = {static_cast<std::byte*>(storage->handle()) + offset, bytes};
      if (kernel.memories[i].access == Access::read) continue;
      std::vector<Writer>& writers = writers_[storage->handle()];
      writers.resize(detail::round_up<std::size_t>(storage->bytes(), 16));
      array.writers = std::span(writers).subspan(offset, bytes);
    }
    // A load has up to four words, and the last two lie in a second set of registers.
    for (Thread& thread : threads_) thread.registers.resize(2 * std::size_t{end_});
  }

  std::uint32_t run() {
    for (group_[1] = 0; group_[1] < launch_.groups[1]; ++group_[1]) {
      for (group_[0] = 0; group_[0] < launch_.groups[0]; ++group_[0]) run_group();
    }
    return status_;
  }

 private:
  const External& external_at(Id id) const {
    return kernel_.externals[kernel_.program[id].immediate];
  }

  void run_group() {
    for (Array& array : arrays_) std::ranges::fill(array.shared, std::byte{0xFF});
    for (std::int32_t number = 0; Thread& thread : threads_) {
      thread.number = number++;
      thread.next = 0;
      thread.counts_faults = true;
    }
    for (;;) {
      ++barriers_;
      for (std::size_t first = 0; first < threads_.size(); first += subgroup_size_) {
        run_to_barrier(std::span(threads_).subspan(first, subgroup_size_));
      }
      if (meeting_place(threads_) == end_) return;
      buffer_barriers_ += external_at(threads_[0].next).which;
      for (Thread& thread : threads_) ++thread.next;
    }
  }

  static Id meeting_place(std::span<const Thread> threads) {
    for (const Thread& thread : threads) {
      if (thread.next == threads[0].next) continue;
      refuse("threads ", threads[0].number, " and ", thread.number,
             " part ways at a barrier or a shuffle");
    }
    return threads[0].next;
  }

  void run_to_barrier(std::span<Thread> subgroup) {
    for (;;) {
      for (Thread& thread : subgroup) run_alone(thread);
      const Id id = meeting_place(subgroup);
      if (id == end_ || external_at(id).intrinsic == Intrinsic::barrier) return;
      const std::vector<Id>& operands = external_at(id).operands;
      for (Thread& thread : subgroup) {
        thread.registers[id] = subgroup[thread.registers[operands[1]]].registers[operands[0]];
        ++thread.next;
      }
    }
  }

  // Stops before a barrier or a shuffle, or at the end.
  [[gnu::flatten]] void run_alone(Thread& thread) {
    const std::span<Bits> registers = thread.registers;
    Id id = thread.next;
    for (; id < end_; ++id) {
      const Instruction& step = kernel_.program[id];
      switch (step.opcode) {
        case Opcode::constant: registers[id] = step.immediate; break;
        case Opcode::begin_if:
        case Opcode::break_unless: id = registers[step.operands[0]] != 0 ? id : targets_[id]; break;
        case Opcode::end_loop: id = targets_[id]; break;
        case Opcode::assign: registers[step.operands[0]] = registers[step.operands[1]]; break;
        case Opcode::end_if:
        case Opcode::begin_loop: break;
        case Opcode::fault:
          if (thread.counts_faults && registers[step.operands[0]] != 0) {
            status_ |= static_cast<std::uint32_t>(step.immediate);
          }
          break;
        case Opcode::external: {
          const Intrinsic intrinsic = external_at(id).intrinsic;
          if (intrinsic == Intrinsic::barrier || intrinsic == Intrinsic::shuffle ||
              intrinsic == Intrinsic::leave) {
            thread.next = intrinsic == Intrinsic::leave ? end_ : id;
            return;
          }
          registers[id] = run_external(id, thread);
          break;
        }
        default: registers[id] = arithmetic_.compute(step, registers);
      }
    }
    thread.next = id;
  }

  Bits run_external(Id id, Thread& thread) {
    const External& external = external_at(id);
    const auto word = [&](std::size_t slot) {
      return static_cast<std::uint32_t>(thread.registers[external.operands[slot]]);
    };
    std::array<std::uint32_t, 4> words{};
    switch (external.intrinsic) {
      case Intrinsic::argument:
        std::memcpy(words.data(), &launch_.arguments[4 * std::size_t{external.which}], 4);
        return words[0];
      case Intrinsic::thread: return static_cast<Bits>(thread.number);
      case Intrinsic::group: return group_[external.which];
      case Intrinsic::mask_faults:
        thread.counts_faults = external.operands.empty() || word(0) != 0;
        return 0;
      case Intrinsic::word: {
        const Bits pair = thread.registers[external.operands[0] + external.which / 2 * end_];
        return static_cast<std::uint32_t>(pair >> (external.which % 2 * 32));
      }
      case Intrinsic::load:
        std::memcpy(words.data(), place(external, thread, History::read), external.bytes);
        thread.registers[id + end_] = Bits{words[3]} << 32U | words[2];
        return Bits{words[1]} << 32U | words[0];
      case Intrinsic::store:
        for (std::size_t i = 1; i < external.operands.size(); ++i) words[i - 1] = word(i);
        std::memcpy(place(external, thread, History::write), words.data(), external.bytes);
        return 0;
      default: break;
    }
    std::byte* const target = place(external, thread, History::update);
    std::memcpy(words.data(), target, 4);
    const bool compares = external.intrinsic == Intrinsic::compare_exchange;
    const std::uint32_t fresh = !compares ? updated(Atomic(external.which), words[0], word(1))
                                          : (words[0] == word(1) ? word(2) : words[0]);
    std::memcpy(target, &fresh, 4);
    return compares ? Bits{words[0] == word(1)} : words[0];
  }

  std::byte* place(const External& access, const Thread& thread, History::Use use) {
    Array& array = arrays_[access.memory];
    const std::int64_t move = use == History::update ? 0 : static_cast<std::int32_t>(access.which);
    const Bits index = thread.registers[access.operands[0]] + static_cast<Bits>(move);
    if (index >= array.bytes.size() / access.bytes) {
      refuse("thread ", thread.number, " of group ", group_[0], " leaves array ", access.memory);
    }
    if (use != History::read && kernel_.memories[access.memory].access == Access::read) {
      refuse("array ", access.memory, " is an input, and is written");
    }
    const std::size_t first = index * access.bytes;
    for (std::size_t i = 0; i < access.bytes && !array.shared.empty(); ++i) {
      if (array.histories[first + i].admit(use, thread.number, barriers_)) continue;
      refuse("thread ", thread.number, " races with another for byte ", first + i,
             " of shared array ", access.memory);
    }
    if (use == History::write && !array.writers.empty()) {
      for (Writer& last : array.writers.subspan(first, access.bytes)) take_over(last, thread);
    }
    return &array.bytes[first];
  }

  void take_over(Writer& last, const Thread& thread) const {
    const std::int64_t group = std::int64_t{group_[1]} * launch_.groups[0] + group_[0];
    const bool is_ordered = last.group == group && (last.thread == thread.number ||
                                                    last.buffer_barriers != buffer_barriers_);
    if (last.group >= 0 && !is_ordered) {
      refuse("thread ", thread.number, " of group ", group, " races with thread ", last.thread,
             " of group ", last.group, " to store in a buffer");
    }
    last = {group, thread.number, buffer_barriers_};
  }

  const KernelProgram& kernel_;
  const Dispatch& launch_;
  Id end_;
  Arithmetic arithmetic_;
  std::vector<Id> targets_;
  std::size_t subgroup_size_;
  std::vector<Array> arrays_;
  std::map<const void*, std::vector<Writer>> writers_;  // By block, as bindings may overlap.
  std::vector<Thread> threads_;
  std::array<std::uint32_t, 2> group_{};
  std::uint64_t barriers_ = 0;  // A group's start counts as one.
  std::uint32_t buffer_barriers_ = 0;
  std::uint32_t status_ = 0;
};

}  // namespace

std::uint32_t interpret(const KernelProgram& kernel, const Dispatch& launch,
                        std::uint32_t subgroup_size) {
  return KernelRun(kernel, launch, subgroup_size).run();
}

}  // namespace trine::test
