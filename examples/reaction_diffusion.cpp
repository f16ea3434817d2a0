// The Gray-Scott model: chemical v feeds on chemical u as both spread over a torus, and grows into
// spots or stripes. Writes v as a picture.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>
#include <trine/trine.hpp>

#include "common/command_line.hpp"
#include "common/picture.hpp"

namespace tr = trine;

namespace {

struct Settings {
  std::int64_t size = 256;
  std::int64_t steps = 10'000;
  std::int64_t seed = 0;
  double feed = 0.037;
  double kill = 0.06;
  std::string output = "pattern.png";
};

struct Chemicals {
  tr::Tensor u;
  tr::Tensor v;
};

// Full of u, but for a square of v in the middle and a few more at random.
Chemicals make_dish(const Settings& settings, tr::Device device) {
  constexpr std::int64_t side = 8;
  const std::int64_t squares = (settings.size + side - 1) / side;
  tr::Generator random(settings.seed);
  tr::Tensor is_seeded =
      random.random({squares, squares}, {.dtype = tr::float32, .device = device}) < 0.01;
  is_seeded.at(squares / 2, squares / 2) = true;
  const tr::Tensor cells = tr::repeat(tr::repeat(is_seeded, side, 0), side, 1);
  const tr::Tensor seeds =
      cells(tr::slice(0, settings.size), tr::slice(0, settings.size)).astype(tr::float32);
  return {.u = 1 - 0.5 * seeds, .v = 0.25 * seeds};
}

tr::Tensor laplacian(const tr::Tensor& x) {
  return tr::roll(x, 1, 0) + tr::roll(x, -1, 0) + tr::roll(x, 1, 1) + tr::roll(x, -1, 1) - 4 * x;
}

Chemicals advance(const Chemicals& now, const Settings& settings) {
  const auto& [u, v] = now;
  const tr::Tensor reaction = u * v * v;
  return {.u = u + 0.16 * laplacian(u) - reaction + settings.feed * (1 - u),
          .v = v + 0.08 * laplacian(v) + reaction - (settings.feed + settings.kill) * v};
}

void show_progress(std::int64_t done, std::int64_t total) {
  constexpr std::int64_t width = 40;
  const std::int64_t filled = width * done / total;
  std::cerr << "\r[" << std::string(filled, '#') << std::string(width - filled, '.') << "] step "
            << done << " of " << total << (done == total ? "\n" : "");
}

void simulate(const Settings& settings, tr::Device device) {
  check_picture_path(settings.output);
  Chemicals dish = make_dish(settings, device);
  const std::int64_t interval = std::clamp<std::int64_t>(settings.steps / 20, 1, 500);
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t step = 1; step <= settings.steps; ++step) {
    dish = advance(dish, settings);
    tr::eval(dish.u, dish.v);  // Together, so that they share a kernel.
    if (step % interval == 0 || step == settings.steps) {
      tr::synchronize(device);  // Otherwise the bar would run ahead of a GPU.
      show_progress(step, settings.steps);
    }
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  write_picture(settings.output, dish.v / 0.4);
  std::cout << "Wrote " << settings.output << " after " << std::fixed << std::setprecision(2)
            << elapsed.count() << " s.\n";
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CommandLine line("reaction_diffusion", "Grows a Gray-Scott pattern, and writes it as a PNG.");
  line.add("--size", "the cells along each side", settings.size, 8, 16'384);
  line.add("--steps", "the number of time steps", settings.steps, 0, 1'000'000'000);
  line.add("--feed", "how fast u is supplied; try 0.03 with --kill=0.062", settings.feed, 0, 0.12);
  line.add("--kill", "how fast v is removed", settings.kill, 0, 0.12);
  line.add("--seed", "picks where v starts", settings.seed, 0, INT64_MAX);
  line.add("--output", "the file to write", settings.output);
  return line.run(argc, argv, [&](tr::Device device) { simulate(settings, device); });
}
