// Inspecting one file, by its format.
#pragma once

#include <string>
#include <vector>

#include "command/subcommand.hpp"
#include "io/files.hpp"
#include "io/formats.hpp"
#include "trine/io.hpp"

namespace trine::detail::command {

struct InspectOptions {
  bool is_brief = false;
  bool is_full = false;
  std::vector<std::string> names;
  LoadOptions load;
};

/// For .npy, .npz and safetensors.
void inspect_arrays(Invocation& call, io::InputFile& file, io::Format format,
                    const InspectOptions& options);
/// For delimited text and Matrix Market.
void inspect_text(Invocation& call, io::InputFile& file, const InspectOptions& options);

}  // namespace trine::detail::command
