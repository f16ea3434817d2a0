#include "contest.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <thread>
#include <utility>
#include <vector>

namespace bench {

namespace {

// Long enough to hide the cost of starting and waiting, and short enough for a quick run.
constexpr double turn_seconds = 0.03;

// A contender and the seconds for one run that each of its turns gave.
class Side {
 public:
  explicit Side(Contender contender) : contender_(std::move(contender)) {
    double seconds = contender_.time(1);
    while (seconds < turn_seconds / 2) {
      runs_ = std::llround(static_cast<double>(runs_) * std::min(turn_seconds / seconds, 16.0));
      seconds = contender_.time(runs_);
    }
  }

  void take_turn(std::chrono::milliseconds pause) {
    std::this_thread::sleep_for(pause);
    times_.push_back(contender_.time(runs_) / static_cast<double>(runs_));
  }

  const std::string& label() const { return contender_.label; }
  double last() const { return times_.back(); }
  double best() const { return *std::min_element(times_.begin(), times_.end()); }
  double median() const {
    std::vector<double> sorted = times_;
    std::sort(sorted.begin(), sorted.end());
    return sorted[sorted.size() / 2];
  }
  double speed(Unit unit, double seconds) const {
    return (unit == Unit::seconds ? 1 : contender_.work) / seconds;
  }

 private:
  Contender contender_;
  std::int64_t runs_ = 1;
  std::vector<double> times_;
};

struct Standing {
  std::string name;
  std::string trine = "-";
  std::string baseline = "-";
  std::string ratio = "-";
  std::string best_ratio = "-";
  std::string target = "-";
  std::string verdict{};
  std::string remark{};
};

std::vector<Standing> standings;

std::string fixed(double value, int decimals, const char* unit = "") {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f%s", decimals, value, unit);
  return text.data();
}

std::string format_speed(const Side& side, Unit unit) {
  const double seconds = side.median();
  const double speed = side.speed(unit, seconds);
  if (unit == Unit::bytes) return fixed(speed / 1e9, 1, " GB/s");
  if (unit == Unit::operations) return fixed(speed / 1e9, 1, " GFLOP/s");
  return seconds < 1e-3 ? fixed(seconds * 1e9, 0, " ns") : fixed(seconds * 1e3, 1, " ms");
}

// Nothing, with the reason in `remark`, if the machine lacks what the contender needs.
std::optional<Side> prepare(const std::function<Contender()>& make, std::string& remark) {
  try {
    return Side(make());
  } catch (const Unavailable& error) {
    remark = error.what();
  }
  return std::nullopt;
}

void compare(const Contest& contest, const Side& trine, const Side& baseline,
             benchmark::State& state, Standing& standing) {
  const Unit unit = contest.unit;
  const double ratio = trine.speed(unit, trine.median()) / baseline.speed(unit, baseline.median());
  state.counters["ratio"] = ratio;
  state.counters["baseline_ms"] = baseline.median() * 1e3;
  standing.baseline = format_speed(baseline, unit);
  standing.ratio = fixed(ratio, 2);
  standing.best_ratio =
      fixed(trine.speed(unit, trine.best()) / baseline.speed(unit, baseline.best()), 2);
  standing.verdict = !contest.target ? "" : (ratio >= *contest.target ? "met" : "MISSED");
  standing.remark = baseline.label();
}

void hold(const Contest& contest, benchmark::State& state, Standing& standing) {
  standing.verdict = "not run";
  std::optional<Side> trine = prepare(contest.make_trine, standing.remark);
  if (!trine) {
    state.SkipWithMessage(standing.remark);
    return;
  }
  std::optional<Side> baseline = prepare(contest.make_baseline, standing.remark);
  bool baseline_first = false;
  for ([[maybe_unused]] auto round : state) {
    baseline_first = !baseline_first;
    if (baseline && baseline_first) baseline->take_turn(contest.pause);
    trine->take_turn(contest.pause);
    if (baseline && !baseline_first) baseline->take_turn(contest.pause);
    state.SetIterationTime(trine->last());
  }
  standing.trine = format_speed(*trine, contest.unit);
  standing.verdict = "alone";
  if (baseline) compare(contest, *trine, *baseline, state, standing);
}

void print(const Standing& row) {
  std::printf("%-28s %17s %17s %6s %6s %6s  %-8s %s\n", row.name.c_str(), row.trine.c_str(),
              row.baseline.c_str(), row.ratio.c_str(), row.best_ratio.c_str(), row.target.c_str(),
              row.verdict.c_str(), row.remark.c_str());
}

}  // namespace

void enter(Contest contest) {
  const std::string name = contest.name;
  const int rounds = contest.rounds;
  const auto run = [contest = std::move(contest)](benchmark::State& state) {
    Standing standing{.name = contest.name};
    if (contest.target) standing.target = fixed(*contest.target, 2);
    try {
      hold(contest, state, standing);
    } catch (const std::exception& error) {
      standing.verdict = "ERROR";
      standing.remark = error.what();
      state.SkipWithError(error.what());
    }
    standings.push_back(std::move(standing));
    std::fflush(stdout);
  };
  benchmark::RegisterBenchmark(name, run)->Iterations(rounds)->UseManualTime()->Unit(
      benchmark::kMillisecond);
}

bool print_standings() {
  if (standings.empty()) return true;
  std::printf("\nratio: trine's speed over the baseline's, by median turns; best: by best turns\n");
  print({"benchmark", "trine", "baseline", "ratio", "best", "target", "verdict", "against"});
  for (const Standing& standing : standings) print(standing);
  return std::none_of(standings.begin(), standings.end(),
                      [](const Standing& standing) { return standing.verdict == "ERROR"; });
}

}  // namespace bench
