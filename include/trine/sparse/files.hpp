// Sparse matrices in Matrix Market files. A file that cannot be opened, read or written throws
// FileError; one whose content is damaged throws FormatError, which names the line.
#pragma once

#include <cstdint>
#include <string>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/sparse/matrix.hpp"

namespace trine::sparse {

/// The coo matrix in a file, which may be compressed with gzip. Both triangles of a symmetric file
/// are stored, entries that share a place are summed, and an array gives its nonzero elements.
///
/// The dtype is by default float64, int64 or complex128, as the file says, and a pattern holds ones
/// in float64. Throws TypeError for a real dtype if the file is complex, and for one without signs
/// if it is skew-symmetric.
TRINE_API Matrix load(const std::string& path, const TensorOptions& options = {});

/// How the elements above the diagonal follow from those below.
enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// The options of sparse::save.
struct SaveOptions {
  Symmetry symmetry = Symmetry::general;  ///< With any other, one triangle is written.
  bool pattern = false;                   ///< Whether to write the places without their values.
  std::string comment{};                  ///< It may have several lines.
};

/// Writes a .mtx file, or a .mtx.gz file compressed with gzip, from which load gives the same
/// values. The old file stays whole until the new one is. Throws ValueError for another ending, and
/// if the matrix lacks the symmetry.
TRINE_API void save(const std::string& path, const Matrix& a, const SaveOptions& options = {});

}  // namespace trine::sparse
