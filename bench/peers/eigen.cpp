// The array programs in Eigen, built for this very CPU. Arguments: PROGRAM ROWS COLUMNS
#include <Eigen/Core>
#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "peers/peer.hpp"
#include "problems.hpp"

namespace {

using bench::Program;
using Table = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Array<float, 1, Eigen::Dynamic>;
using Column = Eigen::ArrayXf;
using Spelling = std::function<void()>;

// Eigen's own aligned copies of the operands, and a result that is allocated once.
struct Operands {
  explicit Operands(const bench::Arrays& arrays)
      : a(Table::Map(arrays.a.data(), arrays.rows, arrays.columns)),
        b(Table::Map(arrays.b.data(), arrays.rows, arrays.columns)),
        thresholds(Row::Map(arrays.thresholds.data(), arrays.columns)),
        fills(Column::Map(arrays.fills.data(), arrays.rows)) {}

  Table a;
  Table b;
  Row thresholds;
  Column fills;
  Table result;
};

// The ways in which an expert might write the program.
std::vector<Spelling> spellings(Program program, Operands& x) {
  switch (program) {
    case Program::add: return {[&] { x.result = x.a + x.b; }};
    case Program::chain:
      return {[&] {
        x.result = (-(((x.a * x.b + 0.5F - x.a).abs() + 1.0F).sqrt().max(x.b) * x.a)).exp();
      }};
    case Program::where:
      return {[&] {
                x.result.resizeLike(x.a);
                for (Eigen::Index i = 0; i < x.a.rows(); ++i) {
                  x.result.row(i) = (x.a.row(i) > x.thresholds).select(x.a.row(i), x.fills(i));
                }
              },
              [&] {
                x.result.resizeLike(x.a);
                // Only comparisons that keep the element type give a vectorised select.
                for (Eigen::Index i = 0; i < x.a.rows(); ++i) {
                  x.result.row(i) =
                      x.a.row(i).cwiseTypedGreater(x.thresholds).select(x.a.row(i), x.fills(i));
                }
              }};
    case Program::sum_rows: return {[&] { x.result = x.a.rowwise().sum(); }};
    case Program::sum_columns:
      return {[&] { x.result = x.a.colwise().sum(); },
              [&] { x.result = Row::Ones(x.a.rows()).matrix() * x.a.matrix(); },
              [&] {
                x.result.setZero(1, x.a.cols());
                for (Eigen::Index i = 0; i < x.a.rows(); ++i) x.result.row(0) += x.a.row(i);
              }};
    case Program::sum_all: break;
  }
  return {[&] { x.result.setConstant(1, 1, x.a.sum()); }};
}

Spelling fastest(const std::vector<Spelling>& candidates) {
  Spelling winner;
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 3; ++round) {
    for (const Spelling& candidate : candidates) {
      if (const double seconds = bench::seconds_of(candidate); seconds < least) {
        least = seconds;
        winner = candidate;
      }
    }
  }
  return winner;
}

}  // namespace

int main(int argc, char** argv) {
  const auto* info = std::find_if(
      bench::programs.begin(), bench::programs.end(),
      [&](const bench::ProgramInfo& known) { return argc == 4 && known.name == argv[1]; });
  if (info == bench::programs.end()) return EXIT_FAILURE;
  const bench::Arrays arrays(std::stoll(argv[2]), std::stoll(argv[3]));
  Operands operands(arrays);
  const std::string label =
      "Eigen, 1 thread, " + std::to_string(EIGEN_MAX_ALIGN_BYTES * 8) + "-bit";
  return bench::serve(label, fastest(spellings(info->program, operands)), [&] {
    const Table& result = operands.result;
    check(info->program, arrays, std::span(result.data(), result.size()));
  });
}
