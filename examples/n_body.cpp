// A cloud of stars under its own gravity. The total energy should not change, so its drift measures
// the error of the integration.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <trine/trine.hpp>

#include "common/command_line.hpp"

namespace tr = trine;

namespace {

struct Settings {
  std::int64_t bodies = 1024;
  std::int64_t steps = 1000;
  std::int64_t seed = 0;
  double dt = 0.005;
  double softening = 0.1;
};

// In units where the constant of gravity is 1.
struct Stars {
  tr::Tensor mass;      // (n,)
  tr::Tensor position;  // (n, 3)
  tr::Tensor velocity;  // (n, 3)
};

Stars make_cloud(const Settings& settings, tr::Device device) {
  const tr::TensorOptions options{.dtype = tr::float32, .device = device};
  const std::int64_t n = settings.bodies;
  tr::Generator random(settings.seed);
  return {.mass = random.uniform(0.5, 1.5, n, options) / n,
          .position = random.normal(0, 1, {n, 3}, options),
          .velocity = random.normal(0, 0.25, {n, 3}, options)};
}

// From each star to each other, of shape (n, n, 3). It is fused into what uses it, and never
// stored.
tr::Tensor offsets(const tr::Tensor& position) { return position - tr::expand_dims(position, 1); }

tr::Tensor inverse_length(const tr::Tensor& offset, double softening) {
  return tr::rsqrt(tr::sum(offset * offset, -1) + softening * softening);
}

tr::Tensor acceleration(const Stars& stars, double softening) {
  const tr::Tensor offset = offsets(stars.position);
  const tr::Tensor pull = stars.mass * tr::pow(inverse_length(offset, softening), 3);
  return tr::sum(offset * tr::expand_dims(pull, -1), 1);
}

// Leapfrog integration: drift for half a step, kick, and drift again.
void advance(Stars& stars, const Settings& settings) {
  stars.position += settings.dt / 2 * stars.velocity;
  stars.velocity += settings.dt * acceleration(stars, settings.softening);
  stars.position += settings.dt / 2 * stars.velocity;
  tr::eval(stars.position, stars.velocity);  // Here, so that every step runs the same kernels.
}

double kinetic_energy(const Stars& stars) {
  return tr::sum(stars.mass * tr::sum(tr::square(stars.velocity), -1)).item() / 2;
}

double potential_energy(const Stars& stars, double softening) {
  const tr::Tensor pairs = stars.mass * tr::expand_dims(stars.mass, 1) *
                           inverse_length(offsets(stars.position), softening);
  const tr::Tensor star = tr::arange(stars.mass.size(), {.device = stars.mass.device()});
  return -tr::sum(tr::where(star < tr::expand_dims(star, 1), pairs, 0)).item();
}

void simulate(const Settings& settings, tr::Device device) {
  Stars stars = make_cloud(settings, device);
  const double initial = kinetic_energy(stars) + potential_energy(stars, settings.softening);
  const std::int64_t interval = std::max<std::int64_t>(settings.steps / 10, 1);
  const auto start = std::chrono::steady_clock::now();
  double largest_drift = 0;

  std::cout << "      step     kinetic   potential       drift\n";
  for (std::int64_t step = 0; step <= settings.steps; ++step) {
    if (step > 0) advance(stars, settings);
    if (step % interval != 0 && step != settings.steps) continue;
    const double kinetic = kinetic_energy(stars);
    const double potential = potential_energy(stars, settings.softening);
    const double drift = (kinetic + potential - initial) / std::abs(initial);
    largest_drift = std::max(std::abs(drift), largest_drift);
    std::cout << std::setw(10) << step << std::fixed << std::setprecision(6) << std::setw(12)
              << kinetic << std::setw(12) << potential << std::scientific << std::setprecision(1)
              << std::setw(12) << drift << '\n'
              << std::flush;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << "The energy drifted by at most " << largest_drift << " of itself, in " << std::fixed
            << std::setprecision(2) << elapsed.count() << " s.\n";
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CommandLine line("n_body", "Moves a cloud of stars by gravity, and reports the energy's drift.");
  line.add("--bodies", "the number of stars", settings.bodies, 2, 1'000'000);
  line.add("--steps", "the number of time steps", settings.steps, 0, 1'000'000'000);
  line.add("--dt", "the length of a step", settings.dt, 1e-9, 1);
  line.add("--softening", "the distance within which gravity fades", settings.softening, 1e-6, 100);
  line.add("--seed", "picks the cloud", settings.seed, 0, INT64_MAX);
  return line.run(argc, argv, [&](tr::Device device) { simulate(settings, device); });
}
