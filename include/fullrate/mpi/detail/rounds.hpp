// The rounds of a check, over MPI.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <fullrate/mpi/detail/worker.hpp>

namespace fullrate::mpi::detail {

/// Rank 0's side.
class round_leader {
 public:
  round_leader(post& mail, worker& own, seconds timeout)
      : mail_{mail}, own_{own}, timeout_{timeout} {}

  std::map<int, reply> run(const std::map<int, order>& orders, seconds time) {
    ++round_;
    const stopwatch watch;
    const auto order_for = [&](int rank) {
      const auto found = orders.find(rank);
      order given = found == orders.end() ? order{} : found->second;
      // A partner gives up well before the rank that waited for it would count as silent.
      given.timeout = timeout_ / 4;
      given.patience = time + 3 * timeout_;
      return given;
    };
    for (int rank = 1; rank < mail_.size(); ++rank) {
      mail_.send(rank, order_tag, pack(round_) + pack(order_for(rank)));
    }
    // They should leave before rank 0 is busy, but those to a silent rank may never.
    sleep_until([&] { return mail_.flushed(); }, std::min(timeout_ / 4, seconds{1}));

    std::map<int, reply> replies;
    if (orders.count(0) != 0) replies[0] = own_.obey(order_for(0), round_);
    const seconds allowed = std::max(time + timeout_, watch.elapsed() + timeout_ / 4);
    while (replies.size() < orders.size()) {
      const auto letter =
          mail_.receive(MPI_ANY_SOURCE, reply_tag, allowed - watch.elapsed(), timeout_ / 4);
      if (!letter) break;
      std::string_view rest = letter->text;
      std::uint32_t round = 0;
      take(rest, round);
      if (round != round_) continue;
      take(rest, replies[letter->from]);
      if (!replies[letter->from].tidy) mail_.mark_untidy();
    }
    if (replies.size() < orders.size()) mail_.mark_untidy();
    return replies;
  }

  /// Ends the check on every rank, even one that is late.
  void finish(order last) {
    last.what = task::finish;
    last.tidy = mail_.tidy();
    const std::string text = pack(++round_) + pack(last);
    // Copies that have left are dropped on the way.
    for (int rank = 1; rank < mail_.size(); ++rank) {
      mail_.send(rank, order_tag, text);
      if (rank % 64 == 0) mail_.flushed();
    }
    sleep_until([&] { return mail_.flushed(); }, timeout_);
    mail_.close();
  }

 private:
  post& mail_;
  worker& own_;
  seconds timeout_;
  std::uint32_t round_ = 0;
};

/// Every other rank's side. Returns the last order.
inline order follow(post& mail, worker& own, seconds patience) {
  for (;;) {
    const auto letter = mail.receive(0, order_tag, patience, patience);
    if (!letter) {
      throw error{error_kind::timeout, "rank 0 sent no word for " + to_string(patience),
                  "look in `dmesg` on its node for a hung driver, or raise the timeout"};
    }
    std::string_view rest = letter->text;
    std::uint32_t round = 0;
    take(rest, round);
    auto given = unpack<order>(rest);
    if (given.what == task::finish) {
      if (!given.tidy) mail.mark_untidy();
      sleep_until([&] { return mail.flushed(); }, seconds{given.tidy ? 1.0 : 0.0});
      mail.close();
      return given;
    }
    patience = given.patience;
    if (given.what != task::rest)
      mail.send(0, reply_tag, pack(round) + pack(own.obey(given, round)));
    mail.flushed();
  }
}

}  // namespace fullrate::mpi::detail
