#include "gpu/lowering/sharing.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "gpu/buffer.hpp"
#include "gpu/lowering/tiling.hpp"

namespace trine::detail::gpu {

namespace {

// A family's offsets are part of the form, so only close neighbours join one. A loop over shifts
// thus compiles for the first few alone.
constexpr std::int64_t max_shift_gap = 4;
constexpr std::int64_t max_drop_gap = 2;

using Slots = std::vector<std::uint16_t>;

class Sharing {
 public:
  Sharing(const Summary& summary, const Launch& launch, Form& form)
      : steps_(summary.arrays), launch_(launch), form_(form) {
    for (const Step& step : steps_) {
      if (form.runs(step)) {
        slots_.push_back(step.slot);
      } else {
        form.arrays[step.slot] = {};
      }
    }
  }

  void find(const BindingRules& rules) {
    for (const std::uint16_t slot : slots_) {
      ArrayForm& array = form_.arrays[slot];
      array.anchor = slot;
      array.twin = first([&](std::uint16_t other) { return are_twins(slot, other); });
      array.block = first([&](std::uint16_t other) { return share_block(slot, other, rules); });
    }
    for (const std::uint16_t slot : slots_) {
      if (form_.arrays[slot].block == slot) share_binding(slot, rules);
    }
    for (const std::uint16_t slot : slots_) {
      if (form_.arrays[slot].anchor == slot) find_record(slot);
    }
  }

 private:
  template <class Test>
  std::uint16_t first(const Test& test) const {
    return *std::ranges::find_if(slots_, test);
  }

  Slots with(std::uint16_t ArrayForm::* field, std::uint16_t slot) const {
    Slots found = slots_;
    std::erase_if(found, [&](std::uint16_t other) { return form_.arrays[other].*field != slot; });
    return found;
  }

  bool is_store(std::uint16_t slot) const { return steps_[slot].kind == StepKind::store; }

  // An iota's strides have its own type.
  bool are_twins(std::uint16_t a, std::uint16_t b) const {
    const bool match = uses_block(steps_[a])
                           ? uses_block(steps_[b])
                           : !uses_block(steps_[b]) && steps_[a].dtype == steps_[b].dtype;
    return match && launch_.arrays[a].strides == launch_.arrays[b].strides;
  }

  bool share_block(std::uint16_t a, std::uint16_t b, const BindingRules& rules) const {
    return a == b || (uses_block(steps_[a]) && uses_block(steps_[b]) &&
                      launch_.arrays[a].storage == launch_.arrays[b].storage &&
                      (!rules.binds_twice || is_store(a) == is_store(b)));
  }

  void share_binding(std::uint16_t block, const BindingRules& rules) {
    Slots members = with(&ArrayForm::block, block);
    if (members.size() == 1) return;
    Footprint range = byte_footprint(launch_, steps_[block]);
    for (const std::uint16_t slot : members) include(range, byte_footprint(launch_, steps_[slot]));
    if (static_cast<std::size_t>(range.last - range.first) >= rules.largest_shared_bytes) {
      for (const std::uint16_t slot : members) form_.arrays[slot].block = slot;
      return;
    }
    if (std::ranges::count_if(members, [&](auto slot) { return is_store(slot); }) > 1) {
      for (const std::uint16_t slot : members) keep_tail_apart(form_.arrays[slot]);
    }
    std::ranges::stable_sort(members, {}, [&](auto slot) { return launch_.arrays[slot].offset; });
    for (std::size_t later = 1; later < members.size(); ++later) {
      for (std::size_t earlier = later; earlier-- > 0;) {
        if (join(members[earlier], members[later])) break;
      }
    }
  }

  // A pack that passes the end is written whole, which would undo another store's work there.
  void keep_tail_apart(ArrayForm& array) const {
    const std::int64_t count = form_.lanes_sweep ? launch_.row_length() : launch_.rows();
    if (array.reach >= Reach::packed && count % form_.lanes != 0) array.reach = Reach::scattered;
  }

  // Puts b, whose offset is no lower, in a's family if it is a neighbour.
  bool join(std::uint16_t a, std::uint16_t b) {
    const ArrayForm& known = form_.arrays[a];
    ArrayForm& array = form_.arrays[b];
    const Step& step = steps_[b];
    if (step.kind == StepKind::gather || step.kind != steps_[a].kind ||
        step.level != steps_[a].level || step.dtype != steps_[a].dtype ||
        array.twin != known.twin || array.reach != known.reach || array.reach >= Reach::packed) {
      return false;
    }
    // Single elements have nothing to share, and a loop that cycles through a table of them would
    // compile for each place at which it can wrap round.
    const Footprint range = array_footprint(launch_.extents, launch_.arrays[b]);
    if (step.kind == StepKind::load && range.first == range.last) return false;
    const bool can_drop = form_.spacing == Spacing::stacked && step.kind == StepKind::load;
    const std::int64_t stride = can_drop ? launch_.arrays[b].strides[launch_.row_axes - 2] : 0;
    for (std::int64_t drop = 0; drop <= (stride > 0 ? max_drop_gap : 0); ++drop) {
      const std::int64_t shift =
          launch_.arrays[b].offset - launch_.arrays[a].offset - drop * stride;
      if (std::abs(shift) > max_shift_gap) continue;
      array.anchor = known.anchor;
      array.drop = static_cast<std::int16_t>(known.drop + drop);
      array.shift = static_cast<std::int16_t>(known.shift + shift);
      return true;
    }
    return false;
  }

  void find_record(std::uint16_t anchor) {
    const Slots family = with(&ArrayForm::anchor, anchor);
    std::vector<bool> is_present(family.size() + 1);
    for (const std::uint16_t slot : family) {
      const ArrayForm& array = form_.arrays[slot];
      if (array.drop != 0 || array.shift < 0 || array.shift >= std::ssize(family)) return;
      is_present[static_cast<std::size_t>(array.shift)] = true;
    }
    const std::int64_t fields = std::ranges::find(is_present, false) - is_present.begin();
    if (fields == 1 || fields != std::ranges::count(is_present, true)) return;
    const std::int64_t record = is_woven(anchor, fields) ? fields : pack_width(anchor, fields);
    for (const std::uint16_t slot : family) {
      form_.arrays[slot].record = static_cast<std::uint8_t>(record);
    }
  }

  // Whether neighbouring threads store neighbouring records that no pack fits.
  bool is_woven(std::uint16_t slot, std::int64_t fields) const {
    constexpr std::int64_t max_woven_fields = 5;
    return is_store(slot) && fields % 2 == 1 && fields <= max_woven_fields &&
           launch_.extents.size() == 1 && launch_.arrays[slot].strides[0] == fields &&
           (form_.spacing == Spacing::spread || form_.lanes == 1);
  }

  std::int64_t pack_width(std::uint16_t slot, std::int64_t fields) const {
    const ArrayArgument& array = launch_.arrays[slot];
    std::int64_t bits = fields | array.offset | vector_lanes(steps_[slot].dtype);
    for (const std::int64_t stride : array.strides) bits |= stride;
    return std::int64_t{1} << std::countr_zero(static_cast<std::uint64_t>(bits));
  }

  const std::vector<Step>& steps_;
  const Launch& launch_;
  Form& form_;
  Slots slots_;  // Of the arrays that the kernel uses.
};

}  // namespace

Footprint byte_footprint(const Launch& launch, const Step& step) {
  const Footprint range = array_footprint(launch.extents, launch.arrays[step.slot]);
  const auto size = static_cast<std::int64_t>(itemsize(step.dtype));
  return {range.first * size, (range.last + 1) * size - 1};
}

void include(Footprint& range, const Footprint& other) {
  range = {std::min(range.first, other.first), std::max(range.last, other.last)};
}

void find_sharing(const Summary& summary, const Launch& launch, const BindingRules& rules,
                  Form& form) {
  Sharing(summary, launch, form).find(rules);
}

}  // namespace trine::detail::gpu
