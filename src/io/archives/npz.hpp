// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <string>
#include <vector>

#include "io/archives/entries.hpp"
#include "io/archives/zip.hpp"
#include "io/listing.hpp"

namespace trine::detail::io {

/// Throws FormatError, saying what to do, if these are the members of another known kind of file.
void reject_foreign_zip(const std::string& path, const std::vector<ZipMember>& members);

/// Reads through the wanted entries, and throws FormatError for any fault in them.
Contents check_npz(const InputFile& file, const LoadArchiveOptions& options);

/// Reads the directory and each entry's header.
Listing list_npz(const InputFile& file, std::optional<DType> wanted);

/// Throws ValueError for metadata or a name, and TypeError for a dtype, that the format cannot
/// hold.
void write_npz(const std::string& path, const Archive& archive, bool compressed);

}  // namespace trine::detail::io
