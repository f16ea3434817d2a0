// The demo's array program, which is the same on every device.
#pragma once

#include <trine/tensor.hpp>

/// The (columns, columns) correlations of a (rows, columns) table of floats, whose columns are
/// first standardised and clipped to 3 deviations. Values that are not finite count as missing, and
/// each pair of columns is taken over the rows that have both. NaN for a column that does not vary.
trine::Tensor clipped_correlation(const trine::Tensor& table);
