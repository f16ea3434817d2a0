// Principal component analysis of a table, by the SVD of its centred rows.
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <trine/trine.hpp>
#include <vector>

#include "../common/command_line.hpp"

namespace tr = trine;
using tr::_;
using tr::slice;

namespace {

constexpr const char* summary =
    R"help(Finds the principal components of the numeric columns of a table: a .npy file, or
delimited text, plain or gzipped. Rows with a missing value are left out.

scikit-learn ships real tables, such as the one at the path that this prints:
  pip install scikit-learn
  python -c "import sklearn; print(sklearn.__path__[0] + '/datasets/data/digits.csv.gz')"
Its last column is a label, which --drop_last=1 leaves out.)help";

struct Settings {
  std::string data;
  std::string scores;
  std::int64_t components = 5;
  std::int64_t standardise = 0;
  std::int64_t skip_lines = 0;
  std::int64_t rows = 0;
  std::int64_t drop_last = 0;
};

// The complete rows, on the CPU, with a name for each column.
tr::Table read_rows(const Settings& settings) {
  if (settings.data.empty()) throw std::runtime_error("name a table with --data; see --help");
  tr::LoadOptions options{.device = "cpu", .numeric_only = true, .skip_lines = settings.skip_lines};
  if (settings.rows > 0) options.rows = settings.rows;
  tr::Table table = tr::load_table(settings.data, options);
  const std::int64_t columns =
      std::max<std::int64_t>(table.values.shape(1) - settings.drop_last, 0);
  const tr::Tensor all = table.values(_, slice(0, columns));
  table.values = all(tr::all(tr::isfinite(all), 1));
  if (tr::is_complex(all.dtype()) || table.values.shape(0) < 2 || columns == 0) {
    throw std::runtime_error(settings.data + " needs two complete rows or more of real numbers");
  }
  while (std::ssize(table.names) < columns) {
    table.names.push_back("column " + std::to_string(table.names.size()));
  }
  std::cout << table.values.shape(0) << " complete rows of " << all.shape(0) << ", and " << columns
            << " columns\n";
  return table;
}

// This is done in float64, since a device's float32 could not hold a small spread about a large
// mean.
tr::Tensor centred(const tr::Tensor& rows, bool standardise) {
  const tr::Tensor x = rows.astype(tr::float64);
  const tr::Tensor varies = tr::max(x, 0) > tr::min(x, 0);
  if (!tr::any(varies)) throw std::runtime_error("every column is constant");
  const tr::Tensor deviations = x - tr::mean(x, 0);
  return tr::where(varies, standardise ? deviations / tr::std(x, 0, {.correction = 1}) : deviations,
                   0);
}

struct Components {
  tr::Tensor directions;  // One in each row, with its largest element positive.
  tr::Tensor variances;
  tr::Tensor shares;
};

Components principal_components(const tr::Tensor& x, std::int64_t count) {
  // The triangle has the table's singular values and right vectors, at a fraction of its size.
  const auto [u, s, vh] = tr::linalg::svd(tr::linalg::qr_r(x), tr::linalg::Basis::reduced);
  const tr::Tensor directions = vh(slice(0, count));
  const tr::Tensor largest = tr::argmax(tr::abs(directions), 1, tr::keepdims);
  const tr::Tensor kept = s(slice(0, count));
  return {directions * tr::sign(tr::take_along_axis(directions, largest, 1)),
          tr::square(kept) / (x.shape(0) - 1), tr::square(kept / tr::linalg::vector_norm(s))};
}

void print_heaviest_columns(const tr::Tensor& direction, const std::vector<std::string>& names) {
  const tr::Tensor order = tr::argsort(-tr::abs(direction))(slice(0, 3));
  for (const std::int64_t column : order.to_vector<std::int64_t>()) {
    std::string name = names[column];
    // A file must not be able to steer the terminal.
    std::ranges::replace_if(name, [](unsigned char byte) { return byte < 0x20; }, ' ');
    std::cout << "  " << std::showpos << direction(column).item() << std::noshowpos << ' ' << name;
  }
  std::cout << '\n';
}

void analyse(const Settings& settings, tr::Device device) {
  const tr::Table table = read_rows(settings);
  const tr::DType dtype = tr::supports(device, tr::float64) ? tr::float64 : tr::float32;
  const tr::Tensor x = centred(table.values, settings.standardise != 0).astype(dtype).to(device);
  const auto [directions, variances, shares] = principal_components(x, settings.components);

  const std::vector<double> variance = variances.to_vector<double>();
  const std::vector<double> share = shares.to_vector<double>();
  const tr::Tensor loadings = directions.to("cpu");
  std::cout << "component      variance    share    so far  heaviest columns\n";
  double so_far = 0;
  for (std::size_t k = 0; k < variance.size(); ++k) {
    so_far += share[k];
    std::cout << std::setw(9) << k + 1 << std::defaultfloat << std::setprecision(6) << std::setw(14)
              << variance[k] << std::fixed << std::setprecision(2) << std::setw(8) << 100 * share[k]
              << '%' << std::setw(9) << 100 * so_far << '%';
    print_heaviest_columns(loadings(k), table.names);
  }
  if (!settings.scores.empty()) {
    tr::save(settings.scores, tr::matmul(x, tr::matrix_transpose(directions)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CommandLine line("pca", summary);
  line.add("--data", "the table", settings.data);
  line.add("--components", "the most components to find", settings.components, 1, INT32_MAX);
  line.add("--standardise", "1 scales each column to variance 1", settings.standardise, 0, 1);
  line.add("--skip_lines", "lines to pass over at the top", settings.skip_lines, 0, INT32_MAX);
  line.add("--rows", "the most rows to read; 0 reads all", settings.rows, 0, INT64_MAX);
  line.add("--drop_last", "numeric columns to leave out at the end", settings.drop_last, 0,
           INT32_MAX);
  line.add("--scores", "a .npy or .csv file for the rows' coordinates", settings.scores);
  return line.run(argc, argv, [&](tr::Device device) { analyse(settings, device); });
}
