// Measures the library against its peers on the current GPU, and says which targets are met.
// Usage: gpu-compare [SIZE [SECONDS]]: the size of each array (1GiB), and of a long run (2).
// Exits with 1 if a target is missed, and with 2 if something could not be measured.
#include <atomic>
#include <fullrate/check.hpp>
#include <fullrate/core/parse.hpp>
#include <fullrate/gpu.cuh>
#include <iomanip>
#include <iostream>
#include <thread>

#include "peers.hpp"

namespace fr = fullrate;
namespace gpu = fullrate::gpu;
using namespace fr::literals;
using fr::detail::fixed;
using gpu::detail::require;

namespace {

constexpr int pairs = 15;
constexpr std::uint64_t passes = 20;
bool all_met = true;

__global__ void plain_copy(double* a, const double* b, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) a[i] = b[i];
}

__global__ void plain_triad(double* a, const double* b, const double* c, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) a[i] = b[i] + 3 * c[i];
}

// No value is negative, so it stores nothing, but the compiler must keep the load.
__global__ void plain_read(const double* b, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count && b[i] < 0) const_cast<double*>(b)[i] = 0;
}

std::vector<peer> all_peers(const arrays& on) {
  const auto blocks = static_cast<unsigned>((on.count + 255) / 256);
  const std::string plain = "one double a thread";
  std::vector<peer> peers = cub_peers(on);
  peers.push_back({"cudaMemcpyAsync", "copy", [=](cudaStream_t s) {
                     cudaMemcpyAsync(on.a, on.b, 8 * on.count, cudaMemcpyDeviceToDevice, s);
                   }});
  peers.push_back({plain, "copy", [=](cudaStream_t s) {
                     plain_copy<<<blocks, 256, 0, s>>>(on.a, on.b, on.count);
                   }});
  peers.push_back({plain, "triad", [=](cudaStream_t s) {
                     plain_triad<<<blocks, 256, 0, s>>>(on.a, on.b, on.c, on.count);
                   }});
  peers.push_back({plain, "read",
                   [=](cudaStream_t s) { plain_read<<<blocks, 256, 0, s>>>(on.b, on.count); },
                   false});
  return peers;
}

void report(const std::string& what, const std::string& figure, const std::string& target,
            bool met) {
  std::cout << std::left << std::setw(50) << what << std::setw(46) << figure << std::setw(12)
            << target << (met ? "met" : "MISSED") << std::endl;
  all_met = all_met && met;
}

void require_verified(gpu::workload& work) {
  if (work.verify() == fr::verification::failed) {
    throw std::runtime_error{work.describe().name + " left wrong data"};
  }
}

/// Times interleaved pairs, taking turns to go first. Returns our median rate.
fr::rate race(const std::string& what, gpu::workload& ours,
              const std::function<fr::seconds(std::uint64_t)>& theirs, double target) {
  ours.run(passes);
  theirs(passes);
  std::vector<double> ratios;
  std::vector<double> times;
  for (int pair = 0; pair < pairs; ++pair) {
    const fr::seconds before = pair % 2 == 0 ? theirs(passes) : fr::seconds{};
    const fr::seconds time = ours.run(passes);
    ratios.push_back((pair % 2 == 0 ? before : theirs(passes)) / time);
    times.push_back(time.count());
  }
  require_verified(ours);
  const fr::detail::distribution ratio{ratios};
  const auto interval = ratio.median_interval();
  const fr::rate rate =
      ours.describe().counted() * passes / fr::seconds{fr::detail::median_of(times)};
  report(what,
         fixed(ratio.median(), 3) + "x (" + fixed(interval.first, 3) + " to " +
             fixed(interval.second, 3) + "), " + to_string(rate),
         ">= " + fixed(target, 2) + "x", ratio.median() >= target);
  return rate;
}

/// The peers' arrays. They hold whole numbers, so that every result is exact.
class peer_data {
 public:
  peer_data(const gpu::device& card, fr::bytes size)
      : lane_{card, 60s},
        a_{lane_.allocate(size)},
        words_{gpu::detail::random_pattern(1, a_.size)} {
    const auto b = lane_.allocate(size);
    const auto c = lane_.allocate(size);
    const auto scratch = lane_.allocate(1_MiB);
    fill(lane_, b, times(1));
    fill(lane_, c, times(2));
    on = {a_.as<double>(), b.as<double>(), c.as<double>(), a_.size / 8, scratch.data, scratch.size};
  }

  void spoil() { fill(lane_, a_, words_); }

  bool right(const std::string& operation) {
    if (operation != "read") return holds(lane_, a_, times(operation == "copy" ? 1 : 7));
    double sum = 0;
    for (std::size_t i = 0; i < on.count; ++i) sum += value(i % (words_.size() / 2));
    gpu::detail::pattern expected(2);
    std::memcpy(expected.data(), &sum, sizeof sum);
    return holds(lane_, {a_.data, sizeof sum}, expected);
  }

  arrays on{};

 private:
  double value(std::size_t i) const { return words_[i] >> 10; }

  gpu::detail::pattern times(double factor) const {
    gpu::detail::pattern result(words_.size());
    for (std::size_t i = 0; i < result.size() / 2; ++i) {
      const double product = factor * value(i);
      std::memcpy(&result[2 * i], &product, sizeof product);
    }
    return result;
  }

  gpu::detail::lane lane_;
  gpu::detail::buffer a_;
  gpu::detail::pattern words_;
};

std::string shape_text(const gpu::launch_shape& shape) {
  return std::to_string(shape.threads) + " threads, unroll " + std::to_string(shape.unroll) + ", " +
         (shape.blocks_per_sm == 0 ? "a block a tile"
                                   : std::to_string(shape.blocks_per_sm) + " blocks an SM");
}

template <class Kernel>
void compare_kernel(const gpu::device& card, fr::bytes size, peer_data& data, double least_share) {
  Kernel ours{card, size};
  const std::string operation = ours.describe().path.operation;
  fr::rate rate;
  for (const peer& other : all_peers(data.on)) {
    if (other.operation != operation) continue;
    data.spoil();
    gpu::workload theirs = gpu::timed(card, ours.describe().traffic, other.pass);
    rate = race(
        operation + " against " + other.name, ours,
        [&](std::uint64_t count) { return theirs.run(count); }, 1);
    if (other.has_result && !data.right(operation))
      throw std::runtime_error{other.name + " is wrong"};
  }
  if (const auto peak = card.peak()) {
    report(operation + " as a share of " + to_string(*peak), fixed(100 * (rate / *peak), 1) + "%",
           ">= " + fixed(100 * least_share, 0) + "%", rate / *peak >= least_share);
  }
  gpu::kernel_options searching;
  searching.search = true;
  Kernel searched{card, size, searching};
  std::cout << "  default:  " << shape_text(ours.shape())
            << "\n  searched: " << shape_text(searched.shape()) << ": "
            << searched.describe().counted() * (5 * passes) / searched.run(5 * passes) << '\n';
}

template <class Transfer>
void compare_link(const gpu::device& card, fr::bytes size, cudaMemcpyKind direction) {
  gpu::detail::lane bare{card, 60s};
  void* to = bare.allocate(size).data;
  void* from = bare.allocate_on_host(size, fr::host_memory_kind::pinned, {}).data;
  if (direction == cudaMemcpyDeviceToHost) std::swap(to, from);
  const auto bare_loop = [&](std::uint64_t count) {
    require(cudaEventRecord(bare.start(), bare.stream()), "cudaEventRecord");
    for (std::uint64_t i = 0; i < count; ++i) {
      require(cudaMemcpyAsync(to, from, size.count(), direction, bare.stream()), "cudaMemcpyAsync");
    }
    require(cudaEventRecord(bare.stop(), bare.stream()), "cudaEventRecord");
    require(cudaStreamSynchronize(bare.stream()), "cudaStreamSynchronize");
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, bare.start(), bare.stop()), "cudaEventElapsedTime");
    return fr::seconds{milliseconds / 1e3};
  };
  Transfer ours{card, size};
  race(ours.describe().name + " against a bare loop", ours, bare_loop, 0.99);
}

/// The most device memory that `action` takes, as far as a look every millisecond shows.
template <class Action>
fr::bytes memory_taken_by(Action action) {
  const auto free_now = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    return cudaMemGetInfo(&free, &total) == cudaSuccess ? free : 0;
  };
  const std::size_t before = free_now();
  std::size_t least = before;
  std::atomic<bool> done{false};
  std::thread watcher{[&] {
    for (; !done; std::this_thread::sleep_for(1ms)) least = std::min(least, free_now());
  }};
  action();
  done = true;
  watcher.join();
  return fr::bytes{before - least};
}

void compare_suite(fr::seconds long_run) {
  const fr::detail::stopwatch watch;
  const fr::report quick = fr::check({gpu::suite{}});
  const fr::seconds taken = watch.elapsed();
  report("gpu::suite, time", fr::to_string(taken), "<= 1 s", taken <= 1s);
  report("gpu::suite, verdict", fr::to_string(quick.verdict()), "pass",
         quick.verdict() == fr::verdict::pass);
  for (const fr::finding& found : quick.findings) {
    std::cout << "  " << found.id << ": " << found.evidence << '\n';
  }
  const fr::bytes memory = memory_taken_by([] { fr::check({gpu::suite{}}); });
  report("gpu::suite, device memory", to_string(memory), "<= 1 GiB", memory <= 1_GiB);

  // Such a step goes on for about a tenth of its time, if the rate is steady.
  fr::facts machine;
  for (const fr::step& step : gpu::suite{}.prepare(machine).steps) {
    const auto length = std::chrono::duration_cast<std::chrono::nanoseconds>(10 * long_run);
    const fr::rate settled = step.run({std::chrono::steady_clock::now() + length}, machine).median;
    const auto found =
        std::find_if(quick.measurements.begin(), quick.measurements.end(),
                     [&](const auto& one) { return one.description.name == step.name; });
    if (found == quick.measurements.end()) throw std::runtime_error{step.name + " was skipped"};
    const double off = found->median / settled - 1;
    report(step.name + " against a long run", fixed(100 * off, 2) + "% from " + to_string(settled),
           "within 3%", std::abs(off) <= 0.03);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const fr::bytes size = argc > 1 ? fr::parse_bytes(argv[1]) / 8 * 8 : 1_GiB;
  if (size > 8_GiB) throw std::runtime_error{"an array can be at most 8 GiB"};
  const gpu::device card = gpu::device::current();
  std::cout << card.name() << ", driver " << gpu::read_facts(card).driver.value_or("unknown")
            << ", CUDA " << CUDART_VERSION / 1000 << '.' << CUDART_VERSION % 1000 / 10
            << "; arrays of " << size << "; medians of " << pairs
            << " interleaved pairs, with 95% intervals\n";
  {
    peer_data data{card, size};
    compare_kernel<gpu::copy_kernel<16>>(card, size, data, 0.91);
    compare_kernel<gpu::triad_kernel<16>>(card, size, data, 0.91);
    compare_kernel<gpu::read_kernel<16>>(card, size, data, 0.94);
  }
  compare_link<gpu::host_to_device>(card, std::min(size, 64_MiB), cudaMemcpyHostToDevice);
  compare_link<gpu::device_to_host>(card, std::min(size, 64_MiB), cudaMemcpyDeviceToHost);
  compare_suite(argc > 2 ? fr::parse_seconds(argv[2]) : fr::seconds{2});
  return all_met ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
