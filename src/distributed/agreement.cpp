#include "distributed/agreement.hpp"

#include <algorithm>
#include <array>

#include "core/lasting.hpp"
#include "core/text.hpp"
#include "trine/distributed.hpp"

namespace trine::detail::ranks {

namespace {

struct OpenAgreements {
  std::mutex mutex;
  std::vector<std::shared_ptr<Agreement>> list;
};

// Never destroyed, as the process's end needs it.
OpenAgreements& open_agreements() {
  return lasting([] { return OpenAgreements(); });
}

using Words = std::array<char, 512>;

Words words_of(const std::string& text) {
  Words words{};
  text.copy(words.data(), words.size() - 1);
  return words;
}

[[noreturn]] void fail_as_disagreement(std::string_view function, int rank, const Words& call,
                                       int other_rank, const Words& other_call) {
  fail<ValueError>(function, "the ranks disagree: rank ", rank, " calls ", call.data(),
                   ", and rank ", other_rank, " calls ", other_call.data());
}

}  // namespace

std::shared_ptr<Agreement> Agreement::open(std::unique_ptr<Channel> channel) {
  tend_departures();
  const std::lock_guard lock(open_agreements().mutex);
  return open_agreements().list.emplace_back(std::make_shared<Agreement>(std::move(channel)));
}

void Agreement::close_all() {
  {
    const std::lock_guard lock(open_agreements().mutex);
    for (const auto& each : open_agreements().list) each->leave();
  }
  // There is no limit, since another rank may have hours of its own work left.
  const auto began = std::chrono::steady_clock::now();
  while (!tend_departures()) pause_after(std::chrono::steady_clock::now() - began);
}

// Returns whether no group is left.
bool Agreement::tend_departures() {
  const std::unique_lock lock(open_agreements().mutex, std::try_to_lock);
  if (!lock) return false;
  auto& list = open_agreements().list;
  for (std::size_t i = list.size(); i-- > 0;) {
    if (list[i]->has_closed()) list.erase(list.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return list.empty();
}

void Agreement::leave() { has_left_ = true; }

bool Agreement::has_closed() {
  constexpr std::string_view function = "leaving a group";
  if (!has_left_) return false;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  if (!std::exchange(is_offering_farewell_, true)) {
    start_round(function, {.leaver = channel_->rank()});
  }
  if (!channel_->is_done(function, request_)) {
    answer_letters();
    return false;
  }
  ++rounds_;
  is_offering_farewell_ = false;
  return !merged_.differs;
}

void Agreement::start_round(std::string_view function, const Envelope& own) {
  Job& job = channel_->job();
  job.require_sound(function);
  offered_ = own;
  job.check(function, job.mpi().merge(channel_->comm(), &offered_, &merged_, &request_));
}

void Agreement::run_round(std::string_view function, const Envelope& own) {
  if (has_left_) fail<distributed::CommunicationError>(function, "the program is ending");
  start_round(function, own);
  channel_->wait(function, {&request_, 1}, [this] {
    answer_letters();
    tend_departures();
  });
  ++rounds_;
}

// The tag tells that the writer has not been in this round, and it cannot come until it is
// answered. One that has been in it already uses the other tag.
void Agreement::answer_letters() {
  for (int peer = 0; (peer = channel_->probe(letter_tag())) >= 0;) {
    Letter answer{.is_in_collective = 1};
    Letter ignored;
    channel_->transfer(std::array{Parcel{peer, &answer, sizeof(Letter)}},
                       std::array{Parcel{peer, &ignored, sizeof(Letter)}}, letter_tag());
  }
}

void Agreement::explain(std::string_view function, const std::string& own) {
  if (merged_.leaver >= 0) {
    fail<distributed::CommunicationError>(function, "rank ", merged_.leaver,
                                          " has ended, or has let go of this communicator, while ",
                                          "rank ", channel_->rank(), " calls ", own);
  }
  const std::vector<std::uint64_t> signatures = channel_->gather(offered_.signature);
  const std::vector<Words> calls = channel_->gather(words_of(own));
  const auto differs = [&](std::uint64_t signature) { return signature != signatures[0]; };
  const auto other = std::ranges::find_if(signatures, differs) - signatures.begin();
  fail_as_disagreement(function, 0, calls[0], static_cast<int>(other), calls[other]);
}

Envelope Agreement::among_all(const Call& call, Envelope own) {
  own.signature = call.signature();
  run_round(call.function, own);
  if (merged_.differs) explain(call.function, call.text());
  return merged_;
}

void Agreement::with_peers(std::string_view function, std::span<const int> peers,
                           std::span<Letter> letters,
                           const std::function<void(const std::vector<bool>&)>& transfer,
                           const std::function<std::string()>& describe) {
  std::vector<Letter> answers(peers.size());
  std::vector<Parcel> sent;
  std::vector<Parcel> received;
  for (std::size_t i = 0; i < peers.size(); ++i) {
    sent.push_back({peers[i], &letters[i], sizeof(Letter)});
    received.push_back({peers[i], &answers[i], sizeof(Letter)});
  }
  std::vector<TrineMpiRequest> requests = channel_->start_transfer(sent, received, letter_tag());
  channel_->wait(function, requests, tend_departures);

  std::vector<bool> matches(peers.size());
  for (std::size_t i = 0; i < peers.size(); ++i) {
    matches[i] = answers[i].sends == letters[i].receives && answers[i].receives == letters[i].sends;
  }
  {
    const Commitment commitment(channel_->job(), function);
    transfer(matches);
  }
  if (std::ranges::count(matches, false) == 0) return;

  const std::string own = describe();
  std::vector<std::pair<int, Words>> others;
  bool is_awaited_in_collective = false;
  for (std::size_t i = 0; i < peers.size(); ++i) {
    if (answers[i].is_in_collective != 0) {
      is_awaited_in_collective = true;
    } else if (!matches[i]) {
      others.emplace_back(peers[i], channel_->trade(words_of(own), peers[i]));
    }
  }
  if (!is_awaited_in_collective) {
    fail_as_disagreement(function, channel_->rank(), words_of(own), others[0].first,
                         others[0].second);
  }
  // No Call has an even signature.
  run_round(function, {.signature = 2});
  explain(function, own);
}

}  // namespace trine::detail::ranks
