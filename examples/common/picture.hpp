// Saving a matrix as a PNG file.
#pragma once

#include <string>
#include <trine/tensor.hpp>

/// Throws std::runtime_error if the path is a folder or lies in none, so that a long run need not
/// end in that error.
void check_picture_path(const std::string& path);

/// Writes one pixel for each element, from dark blue at 0 to pale yellow at 1. Throws
/// std::runtime_error if that fails.
void write_picture(const std::string& path, const trine::Tensor& matrix);
