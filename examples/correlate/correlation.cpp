#include "correlation.hpp"

#include <limits>
#include <trine/trine.hpp>

namespace tr = trine;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// Each column in deviations from its mean, and 0 where a value is missing or the column is flat.
tr::Tensor standardise(const tr::Tensor& x, const tr::Tensor& present) {
  const tr::Tensor count = tr::sum(present, 0, {.dtype = x.dtype()});
  const tr::Tensor mean = tr::sum(tr::where(present, x, 0), 0) / count;
  // Rounding in the mean would give a flat column a little spread.
  const tr::Tensor varies =
      tr::max(tr::where(present, x, -infinity), 0) > tr::min(tr::where(present, x, infinity), 0);
  const tr::Tensor deviation = tr::where(present, x - mean, 0);
  const tr::Tensor spread = tr::sqrt(tr::sum(deviation * deviation, 0) / count);
  return tr::where(varies, deviation / spread, 0);
}

// Element (i, j) is the sum over the rows of a's column i times b's column j.
tr::Tensor column_products(const tr::Tensor& a, const tr::Tensor& b) {
  return tr::matmul(tr::matrix_transpose(a), b);
}

}  // namespace

tr::Tensor clipped_correlation(const tr::Tensor& table) {
  const tr::Tensor present = tr::isfinite(table);
  const tr::Tensor z = tr::clip(standardise(table, present), -3, 3);
  const tr::Tensor squares = z * z;
  const tr::Tensor weight = present.astype(table.dtype());
  tr::eval(z, squares, weight);

  // A product with the weights sums column i over just the rows that have column j.
  const tr::Tensor count = column_products(weight, weight);
  const tr::Tensor mean = column_products(z, weight) / count;
  const tr::Tensor mean_square = column_products(squares, weight) / count;
  const tr::Tensor variance = mean_square - mean * mean;
  const tr::Tensor covariance = column_products(z, z) / count - mean * tr::matrix_transpose(mean);
  const tr::Tensor scale = tr::sqrt(variance * tr::matrix_transpose(variance));
  // A column that is flat on the shared rows is left with nothing but rounding error.
  const tr::Tensor varies = variance > mean_square * (256 * tr::finfo(table.dtype()).eps);
  const tr::Tensor is_defined = varies & tr::matrix_transpose(varies);
  return tr::where(is_defined, tr::clip(covariance / scale, -1, 1), not_a_number);
}
