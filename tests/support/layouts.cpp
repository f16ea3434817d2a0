#include "support/layouts.hpp"

#include <cstddef>

#include "trine/views.hpp"

namespace trine::test {

std::string_view name(Layout layout) {
  constexpr std::array names{"contiguous", "misaligned", "transposed", "stepped", "reversed"};
  return names.at(static_cast<std::size_t>(layout));
}

Tensor make_matrix(const Exacts& values, DType dtype, Device device, std::int64_t columns,
                   Layout layout) {
  const auto count = static_cast<std::int64_t>(values.size());
  const std::int64_t rows = count / columns;
  struct Placement {
    std::int64_t offset;
    std::int64_t row_stride;
    std::int64_t column_stride;
  };
  const std::array<Placement, all_layouts.size()> placements{{{0, columns, 1},
                                                              {1, columns, 1},
                                                              {0, 1, rows},
                                                              {2, 3 * columns + 1, 3},
                                                              {count - 1, -columns, -1}}};
  const auto [offset, row_stride, column_stride] = placements.at(static_cast<std::size_t>(layout));
  Exacts memory(static_cast<std::size_t>(layout == Layout::stepped ? 3 * count + rows : count + 1),
                1);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t place = offset + i / columns * row_stride + i % columns * column_stride;
    memory.at(static_cast<std::size_t>(place)) = values[static_cast<std::size_t>(i)];
  }
  return as_strided(make_tensor(memory, dtype, device), {rows, columns},
                    {row_stride, column_stride}, offset);
}

}  // namespace trine::test
