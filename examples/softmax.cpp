// The smallest whole program: array code that runs fused on the best device found.
#include <iostream>
#include <trine/trine.hpp>

namespace tr = trine;

tr::Tensor softmax_rows(const tr::Tensor& x) {
  const tr::Tensor e = tr::exp(x - tr::max(x, -1, tr::keepdims));
  return e / tr::sum(e, -1, tr::keepdims);
}

int main() {
  const tr::Tensor x = tr::array({{1.0, 2.0, 3.0}, {-1.0, 0.0, 5.0}},
                                 {.dtype = tr::float32, .device = tr::best_device()});
  std::cout << softmax_rows(tr::where(x > 0, x, 0.01 * x)) << '\n';
}
