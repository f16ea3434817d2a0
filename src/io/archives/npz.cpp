#include "io/archives/npz.hpp"

#include <algorithm>

#include "io/host_array.hpp"
#include "io/npy.hpp"

namespace trine::detail::io {

namespace {

constexpr std::string_view member_ending = ".npy";

// What file managers add when they pack a folder.
bool is_clutter(const ZipMember& member) {
  return member.name.ends_with('/') ||
         (member.name.starts_with("__MACOSX/") && member.name.find("/._") != std::string::npos) ||
         member.name.ends_with(".DS_Store");
}

std::string entry_name(const ZipMember& member) {
  const std::size_t cut = member.name.ends_with(member_ending) ? member_ending.size() : 0;
  return member.name.substr(0, member.name.size() - cut);
}

CheckedEntry check_member(const InputFile& file, const ZipMember& member,
                          std::optional<DType> wanted) {
  const std::string name = entry_name(member);
  ZipInput trial(file, member, entry_label(file.path(), name), true);
  const DType dtype = check_npy(trial, wanted).dtype;
  trial.verify_rest();
  return {name, dtype, [&file, member, wanted, label = trial.path()] {
            ZipInput input(file, member, label, false);
            return read_npy(input, wanted);
          }};
}

std::vector<ZipMember> array_members(const InputFile& file) {
  std::vector<ZipMember> members = read_zip_directory(file);
  reject_foreign_zip(file.path(), members);
  std::erase_if(members, is_clutter);
  return members;
}

ListedArray list_member(const InputFile& file, const ZipMember& member,
                        std::optional<DType> wanted) {
  const std::string name = entry_name(member);
  const std::string label = entry_label(file.path(), name);
  try {
    ZipInput input(file, member, label, false);
    const NpyHeader header = check_npy(input, wanted);
    const auto read_start = [&file, member, label, wanted](std::int64_t count) {
      ZipInput again(file, member, label, false);
      return list_npy(again, wanted).read_start(count);
    };
    return {name, header.dtype, header.shape,
            [&file, member, wanted] { return check_member(file, member, wanted).read(); },
            read_start};
  } catch (const FormatError& error) {
    return {.name = name, .fault = error.what()};
  }
}

void check_npz_entry(const std::string& name, const Tensor& x) {
  if (name.find('\0') != std::string::npos || name.size() + member_ending.size() > 0xFFFF) {
    fail<ValueError>("save", "the name ", show_name(name),
                     " holds a NUL character or is too long for .npz");
  }
  if (!has_npy_name(x.dtype())) {
    fail<TypeError>("save", show_name(name), " holds ", x.dtype(), ", for which .npz has no name",
                    "; save as .safetensors, or convert with astype(float32)");
  }
}

}  // namespace

void reject_foreign_zip(const std::string& path, const std::vector<ZipMember>& members) {
  for (const ZipMember& member : members) {
    if (member.name.ends_with("/data.pkl")) {
      reject(path, "this is a PyTorch pickle, which is never read; convert it to safetensors");
    }
    if (member.name == "xl/workbook.xml" || member.name == "content.xml") {
      reject(path, "this is a workbook, such as .xlsx or .ods; save the sheet as CSV");
    }
  }
  const auto is_array = [](const ZipMember& member) {
    return member.name.ends_with(member_ending);
  };
  if (!members.empty() && std::ranges::none_of(members, is_array)) {
    reject(path, "this is a zip archive with no .npy file in it; unpack it");
  }
}

Contents check_npz(const InputFile& file, const LoadArchiveOptions& options) {
  const std::vector<ZipMember> members = array_members(file);
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), entry_name);
  Contents contents;
  for (const std::size_t position : pick_entries(file.path(), names, options.names)) {
    try {
      contents.entries.push_back(check_member(file, members[position], options.dtype));
    } catch (const FormatError& error) {
      if (options.names || names.size() == 1) throw;
      names.erase(names.begin() + static_cast<std::ptrdiff_t>(position));
      throw FormatError(
          text_of(error.what(), ". The names option picks among the others: ", show_names(names)));
    }
  }
  return contents;
}

Listing list_npz(const InputFile& file, std::optional<DType> wanted) {
  Listing listing;
  for (const ZipMember& member : array_members(file)) {
    listing.arrays.push_back(list_member(file, member, wanted));
  }
  return listing;
}

void write_npz(const std::string& path, const Archive& archive, bool compressed) {
  if (!archive.metadata().empty()) {
    fail<ValueError>("save", ".npz has no room for metadata; clear it, or save ", path,
                     " as .safetensors");
  }
  for (const auto& [name, x] : archive) check_npz_entry(name, x);
  OutputFile file(path);
  ZipWriter writer(file);
  for (const auto& [name, x] : archive) {
    writer.add(text_of(name, member_ending),
               {format_npy_header(x.dtype(), x.shape()), elements_to_save(x).characters()},
               compressed);
  }
  writer.finish();
  file.commit();
}

}  // namespace trine::detail::io
