// Inspecting .npy, .npz and safetensors.
#include <algorithm>

#include "command/inspection.hpp"
#include "command/summary.hpp"
#include "core/layout.hpp"
#include "io/archives/npz.hpp"
#include "io/archives/safetensors.hpp"
#include "io/npy.hpp"

namespace trine::detail::command {

namespace {

constexpr std::size_t bytes_worth_reading = std::size_t{256} << 20U;
constexpr std::size_t most_previews = 4;

io::Listing list_arrays(io::InputFile& file, io::Format format, std::optional<DType> untyped) {
  if (format == io::Format::npy) return {{io::list_npy(file, untyped)}, {}};
  return format == io::Format::zip ? io::list_npz(file, untyped) : io::list_safetensors(file);
}

std::vector<io::ListedArray> wanted_arrays(const std::string& path, const io::Listing& listing,
                                           const std::vector<std::string>& wanted) {
  std::vector<std::string> names(listing.arrays.size());
  std::ranges::transform(listing.arrays, names.begin(), &io::ListedArray::name);
  std::vector<io::ListedArray> picked;
  for (const std::size_t position :
       io::pick_entries(path, names, wanted.empty() ? std::nullopt : std::optional(wanted))) {
    picked.push_back(listing.arrays[position]);
  }
  return picked;
}

void print_metadata(std::ostream& output, const Archive::Metadata& metadata) {
  constexpr std::size_t longest = 200;
  if (metadata.empty()) return;
  std::vector<Row> rows;
  for (const auto& [key, value] : metadata) {
    std::size_t length = std::min(value.size(), longest);
    while (length < value.size() && (value[length] & 0xC0) == 0x80) ++length;
    rows.push_back({shown_name(key),
                    shown_name(value.substr(0, length)) + (length < value.size() ? "..." : "")});
  }
  output << "\nmetadata:\n";
  print_rows(output, rows, "  ");
}

// Gathers a row and a preview for each array, and holds one array's values at a time.
class ArrayReport {
 public:
  ArrayReport(const InspectOptions& options, bool has_names, bool has_previews)
      : is_brief_(options.is_brief),
        has_names_(has_names),
        has_previews_(has_previews),
        room_(options.is_full ? SIZE_MAX : bytes_worth_reading) {
    const Row titles = start_row("name", "dtype", "shape");
    rows_.push_back(is_brief_ ? titles : with_summary_titles(titles));
  }

  void add(const io::ListedArray& array) {
    if (!array.fault.empty()) {
      rows_.push_back(start_row(shown_name(array.name), "?", "?"));
      throw FormatError(array.fault);
    }
    rows_.push_back(start_row(shown_name(array.name), text_of(array.dtype), text_of(array.shape)));
    if (is_brief_) return;
    const std::int64_t size = element_count(array.shape);
    const std::size_t bytes = static_cast<std::size_t>(size) * itemsize(array.dtype);
    std::string preview;
    if (bytes <= room_) {
      room_ -= bytes;
      const Tensor x = array.read();
      rows_.back() = with_summary(rows_.back(), x);
      if (has_previews_) preview = preview_of(x);
    } else {
      ++unread_;
      if (has_previews_) {
        preview = "stored first: " + preview_of(array.read_start(std::min<std::int64_t>(size, 6)));
      }
    }
    if (!has_previews_) return;
    previews_ += text_of('\n', has_names_ ? shown_name(array.name) + ":\n" : "", preview, '\n');
  }

  void print(std::ostream& output) const {
    if (rows_.size() > 1) print_rows(output, rows_, "  ");
    output << previews_;
    if (unread_ > 0) {
      output << "\nToo large to read for a summary: " << counted(unread_, "array")
             << ". --full reads all.\n";
    }
    if (!is_brief_ && !has_previews_) output << "\n--name previews an array.\n";
  }

 private:
  Row start_row(std::string name, std::string dtype, std::string shape) const {
    Row row{std::move(dtype), std::move(shape)};
    if (has_names_) row.insert(row.begin(), std::move(name));
    return row;
  }

  bool is_brief_;
  bool has_names_;
  bool has_previews_;
  std::size_t room_;
  std::size_t unread_ = 0;
  std::vector<Row> rows_;
  std::string previews_;
};

}  // namespace

void inspect_arrays(Invocation& call, io::InputFile& file, io::Format format,
                    const InspectOptions& options) {
  const io::Listing listing = list_arrays(file, format, options.load.dtype);
  const std::vector<io::ListedArray> arrays = wanted_arrays(file.path(), listing, options.names);
  const bool is_archive = format != io::Format::npy;
  ArrayReport report(options, is_archive, arrays.size() <= most_previews || !options.names.empty());
  std::vector<std::string> faults;
  for (const io::ListedArray& array : arrays) {
    try {
      report.add(array);
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  }
  const char* kind = format == io::Format::zip ? ".npz" : is_archive ? "safetensors" : ".npy";
  call.output() << escaped(file.path()) << ": " << kind << ", "
                << (is_archive ? counted(listing.arrays.size(), "array") + ", " : "")
                << format_bytes(file.size()) << '\n';
  report.print(call.output());
  print_metadata(call.output(), listing.metadata);
  for (const std::string& fault : faults) call.complain(fault);
}

}  // namespace trine::detail::command
