// Correlates the columns of a table on every device found, and compares the devices.
// Usage: correlate [FILE [--OPTION=VALUE...]]
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <limits>
#include <trine/trine.hpp>

#include "correlation.hpp"
#include "input.hpp"

namespace tr = trine;

namespace {

// Far above float32's rounding, and far below what a wrong kernel gives.
constexpr double tolerance = 1e-3;

struct Outcome {
  tr::Tensor matrix;    // On the CPU.
  double first_ms = 0;  // With compiling.
  double repeated_ms = 0;
};

// Times the program from a table on the device to a matrix on the host.
Outcome run_on(tr::Device device, const tr::Tensor& values) {
  const tr::DType dtype = tr::supports(device, values.dtype()) ? values.dtype() : tr::float32;
  const tr::Tensor table = values.astype(dtype).to(device);
  Outcome outcome;
  const auto run = [&] {
    tr::eval(table);
    tr::synchronize(device);
    const auto start = std::chrono::steady_clock::now();
    outcome.matrix = clipped_correlation(table).to("cpu");
    tr::eval(outcome.matrix);
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  outcome.first_ms = run();
  outcome.repeated_ms = run();
  // A short run is easily disturbed, and cheap to repeat.
  if (outcome.repeated_ms < 500)
    outcome.repeated_ms = std::min({outcome.repeated_ms, run(), run()});
  return outcome;
}

// Infinite if only one of the two has a NaN somewhere.
double largest_difference(const tr::Tensor& a, const tr::Tensor& b) {
  if (tr::any(tr::isnan(a) != tr::isnan(b))) return std::numeric_limits<double>::infinity();
  return tr::max(tr::where(tr::isnan(a), 0, tr::abs(a - b))).item();
}

void print_names(const char* label, const std::vector<std::string>& names) {
  constexpr std::size_t most = 40;
  if (names.empty()) return;
  std::cout << label << ':';
  for (std::size_t place = 0; place < std::min(names.size(), most); ++place) {
    std::string name = names[place];
    // A file must not be able to steer the terminal.
    std::ranges::replace_if(name, [](unsigned char byte) { return byte < 0x20; }, ' ');
    std::cout << (place > 0 ? ", " : " ") << std::quoted(name);
  }
  std::cout << (names.size() > most ? ", ...\n" : "\n");
}

void describe(const std::string& origin, const tr::Table& table) {
  const tr::Tensor& values = table.values;
  std::cout << origin << ": " << values.shape(0) << " rows and " << values.shape(1)
            << " columns of " << values.dtype() << ", with "
            << tr::count_nonzero(!tr::isfinite(values)) << " missing values\n";
  print_names("Columns", table.names);
  print_names("Left out, as they hold text", table.left_out);
}

void print_matrix(const tr::Tensor& matrix) {
  // Rounding first keeps a tiny value from turning the whole matrix to exponents.
  const tr::Tensor rounded = tr::round(matrix.astype(tr::float64) * 1000) / 1000 + 0.0;
  std::cout << "\nCorrelations, after standardising and clipping to 3 deviations:\n"
            << tr::to_string(rounded,
                             {.precision = 3, .threshold = 196, .edge_items = 6, .line_width = 104})
            << "\n\n";
}

template <class Time, class Difference>
void print_row(const std::string& device, Time first, Time repeated, Difference difference,
               const std::string& hardware) {
  std::cout << std::left << std::setw(10) << device << std::right << std::fixed
            << std::setprecision(2) << std::setw(14) << first << std::setw(14) << repeated
            << std::scientific << std::setprecision(1) << std::setw(16) << difference << "   "
            << hardware << '\n'
            << std::flush;
}

// Returns whether every device ran and agreed with the CPU.
bool compare_devices(const tr::Tensor& values) {
  const Outcome on_cpu = run_on("cpu", values);
  print_matrix(on_cpu.matrix);
  print_row("device", "first run, ms", "repeated, ms", "differs by", "hardware");
  bool all_agree = true;
  for (const tr::Device device : tr::devices()) {
    try {
      const Outcome outcome = device.is_cpu() ? on_cpu : run_on(device, values);
      const double difference = largest_difference(outcome.matrix, on_cpu.matrix);
      const tr::DeviceProperties hardware = tr::properties(device);
      std::string remark = hardware.name;
      if (!device.is_cpu() && !hardware.is_gpu) remark += ", in software";
      if (outcome.matrix.dtype() != values.dtype()) remark += ", in float32";
      print_row(to_string(device), outcome.first_ms, outcome.repeated_ms, difference, remark);
      all_agree = all_agree && difference <= tolerance;
    } catch (const tr::Error& error) {
      std::cout << device << " failed: " << error.what() << '\n';
      all_agree = false;
    }
  }
  std::cout << (all_agree ? "Every device agrees" : "Not every device agrees")
            << " with the CPU to within " << std::defaultfloat << tolerance << ".\n";
  return all_agree;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const bool has_file = argc > 1;
    const tr::Table table =
        has_file ? read_table(argv[1], std::span(argv + 2, argv + argc)) : generate_table();
    describe(has_file ? argv[1] : "A generated table", table);
    return compare_devices(table.values) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
