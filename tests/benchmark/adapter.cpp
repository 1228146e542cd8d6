#include <map>

#include <fullrate/benchmark.hpp>
#include <fullrate/testing.hpp>

#include <support/scratch.hpp>

namespace fr = fullrate;
using namespace fr::literals;
using support::containing;

namespace {

/// Runs the benchmarks that match `filter`, and returns what they wrote as JSON.
struct recorded : benchmark::JSONReporter {
  std::map<std::string, Run> runs;
  std::ostringstream text;

  explicit recorded(const std::string& filter) {
    SetOutputStream(&text);
    benchmark::RunSpecifiedBenchmarks(this, filter);
  }
  void ReportRuns(const std::vector<Run>& reported) override {
    for (const Run& run : reported) runs.emplace(run.benchmark_name(), run);
    JSONReporter::ReportRuns(reported);
  }
};

/// Counts how many are alive.
struct counted_workload : fr::scripted_workload {
  std::shared_ptr<int> token;
};

}  // namespace

TEST_CASE("the workload's own time gives a decimal rate and a share of peak") {
  fr::register_benchmark("rate", [](fr::bytes size) {
    fr::workload_description work{"rate", size, size, size};
    work.peak = 50_GB_per_s;
    return fr::scripted_workload{work, 25_GB_per_s};
  })->Arg(1000);
  fr::facts machine;
  machine.host.dram_peak = 100_GB_per_s;
  fr::add_benchmark_context(machine);
  const recorded result{"^rate"};
  const auto& run = result.runs.at("rate/1000/manual_time");
  CHECK(run.counters.at("GB/s").value == fr::within(25.0, 1e-6));
  CHECK(run.counters.at("bytes_per_second").value == fr::within(25e9, 1e-6));
  CHECK(run.counters.at("share_of_peak").value == fr::within(0.5, 1e-6));
  CHECK(run.GetAdjustedRealTime() == fr::within(40.0, 1e-6));
  CHECK(result.text.str() == containing{"declared DRAM peak (100 GB/s)"});
}

TEST_CASE("a workload is built once for each size, and one is alive at a time") {
  const auto token = std::make_shared<int>(0);
  for (const char* name : {"once_a", "once_b"}) {
    fr::register_benchmark(name,
                           [&token](fr::bytes size) {
                             CHECK(token.use_count() == 1);
                             ++*token;
                             return counted_workload{{size, 1_GB_per_s}, token};
                           })
        ->Arg(1000)
        ->Arg(5000)
        ->Repetitions(3);
  }
  const recorded result{"^once"};
  CHECK(*token == 4);
}

TEST_CASE("an exception or corrupted data skips the benchmark with the reason") {
  fr::register_benchmark("bad_throws", []() -> fr::scripted_workload {
    throw fr::error{fr::error_kind::unavailable, "there is no GPU"};
  });
  fr::register_benchmark("bad_data", [] {
    return fr::scripted_workload{1_kB, 1_GB_per_s}.with_corruption();
  });
  const recorded result{"^bad"};
  CHECK(result.text.str() == containing{R"("error_message": "there is no GPU")"});
  CHECK(result.text.str() == containing{"is corrupted"});
}
