#include "picture.hpp"

#include <png.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <trine/trine.hpp>
#include <vector>

namespace tr = trine;

namespace {

constexpr int colour_count = 256;

// Red, green and blue for each level, on a Bezier curve through teal.
std::vector<std::uint8_t> palette() {
  const tr::TensorOptions host{.dtype = tr::float32, .device = "cpu"};
  const tr::Tensor t = tr::expand_dims(tr::linspace(0, 1, colour_count, {.device = "cpu"}), 1);
  const tr::Tensor colours = (1 - t) * (1 - t) * tr::array({8, 12, 48}, host) +
                             2 * t * (1 - t) * tr::array({0, 170, 190}, host) +
                             t * t * tr::array({255, 245, 190}, host);
  return tr::round(colours).to_vector<std::uint8_t>();
}

std::vector<char> encode(const tr::Tensor& matrix) {
  const auto levels = tr::round(tr::clip(matrix, 0, 1) * (colour_count - 1)).to_vector<png_byte>();
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = static_cast<png_uint_32>(matrix.shape(0));
  image.width = static_cast<png_uint_32>(matrix.shape(1));
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = colour_count;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<char> bytes(size);
  const std::vector<std::uint8_t> colours = palette();
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, levels.data(), 0, colours.data()) ==
      0) {
    throw std::runtime_error(std::string("cannot encode the picture: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

void check_picture_path(const std::string& path) {
  namespace fs = std::filesystem;
  if (fs::is_directory(path)) throw std::runtime_error("cannot write " + path + ": it is a folder");
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    throw std::runtime_error("cannot write " + path + ": its folder does not exist");
  }
}

void write_picture(const std::string& path, const tr::Tensor& matrix) {
  const std::vector<char> bytes = encode(matrix);
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
}
