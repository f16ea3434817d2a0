// The safetensors format: the length of a JSON header, the header, and the tensors' bytes end to
// end.
#pragma once

#include <string>

#include "io/archives/entries.hpp"
#include "io/listing.hpp"

namespace trine::detail::io {

/// Reads the header. Throws FormatError unless its tensors fill the rest of the file exactly.
Contents check_safetensors(InputFile& file, const LoadArchiveOptions& options);

/// The same, but an entry of a dtype that trine lacks is listed with that fault.
Listing list_safetensors(InputFile& file);

/// Throws ValueError for a name, and TypeError for a dtype, that the format cannot hold.
void write_safetensors(const std::string& path, const Archive& archive);

}  // namespace trine::detail::io
