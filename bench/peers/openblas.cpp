// A float32 matrix product by OpenBLAS on its own threads. Arguments: SIZE THREADS
#include <cblas.h>

#include <string>
#include <vector>

#include "peers/peer.hpp"
#include "problems.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  const int n = std::stoi(argv[1]);
  openblas_set_num_threads(std::stoi(argv[2]));
  const bench::Factors factors(n, false);
  std::vector<float> product(factors.a.size());
  const auto multiply = [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, factors.a.data(), n,
                factors.b.data(), n, 0, product.data(), n);
  };
  const std::string label = "OpenBLAS, " + std::to_string(openblas_get_num_threads()) +
                            " threads, " + openblas_get_corename();
  return bench::serve(label, multiply, [&] { check(factors, product); });
}
