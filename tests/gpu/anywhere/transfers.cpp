#include <gpu/support.hpp>

TEST_CASE("each kind of host memory arrives intact, each way and both ways") {
  const gpu::device card = test_devices().back();
  for (const auto memory : {fr::host_memory_kind::pinned, fr::host_memory_kind::pageable,
                            fr::host_memory_kind::write_combined}) {
    for (const fr::bytes size : {1_B, 4099_B, 5_MiB + 3_B}) {
      INFO(memory, " ", size);
      CHECK(exercise(gpu::host_to_device{card, size, {memory}}) == passed);
      CHECK(exercise(gpu::device_to_host{card, size, {memory}}) == passed);
      CHECK(exercise(gpu::both_ways{card, size, {memory}}) == passed);
    }
  }
}

TEST_CASE("kernels copy to and from the host") {
  const gpu::device card = test_devices().front();
  for (const auto memory : {fr::host_memory_kind::pinned, fr::host_memory_kind::write_combined}) {
    const gpu::transfer_options options{memory, {}, gpu::by_kernel()};
    CHECK(exercise(gpu::host_to_device{card, 300'001_B, options}) == passed);
    CHECK(exercise(gpu::device_to_host{card, 300'001_B, options}) == passed);
    CHECK(exercise(gpu::both_ways{card, 300'001_B, options}) == passed);
  }
}

TEST_CASE("a transfer that never ran does not verify") {
  const gpu::device card = test_devices().front();
  CHECK(gpu::host_to_device{card, 1_B}.verify() == fr::verification::failed);
  CHECK(gpu::device_to_host{card, 1_MiB}.verify() == fr::verification::failed);
  CHECK(gpu::device_to_device{card, 1_MiB}.verify() == fr::verification::failed);
}

TEST_CASE("a copy within a GPU counts each byte twice, and a copy over a link once") {
  const gpu::device card = test_devices().front();
  gpu::device_to_device within{card, 1_MiB};
  CHECK(exercise(within) == passed);
  CHECK(within.describe().counted() == 2_MiB);
  CHECK(gpu::host_to_device{card, 1_MiB}.describe().counted() == 1_MiB);
  CHECK(gpu::both_ways{card, 1_MiB}.describe().counted() == 2_MiB);
  CHECK(gpu::host_to_device{card, 1_MiB}.describe().name == "gpu0/host_to_device/pinned");
}

TEST_CASE("all GPUs copy at once") {
  const auto all = test_devices();
  gpu::workload work = gpu::all_at_once<gpu::device_to_host>(all, 1_MiB);
  CHECK(exercise(work) == passed);
  CHECK(work.describe().name == "gpus/device_to_host/pinned");
  CHECK(work.describe().payload == all.size() * 1_MiB);
  CHECK(work.describe().path.devices_at_once == static_cast<int>(all.size()));
}

TEST_CASE("peers read and write each other, by copy engine and by kernel") {
  const auto all = test_devices();
  if (!all.front().can_reach(all.back())) {
    MESSAGE("skipped: no two GPUs have direct access");
    return;
  }
  const std::vector<gpu::device> pair{all.front(), all.back()};
  for (const gpu::copier& how : {gpu::copier{}, gpu::by_kernel()}) {
    gpu::transfer_options options;
    options.copier = how;
    CHECK(exercise(gpu::peer_read{pair[0], pair[1], 300'001_B, options}) == passed);
    CHECK(exercise(gpu::peer_write{pair[0], pair[1], 300'001_B, options}) == passed);
    CHECK(exercise(gpu::all_to_one(pair[1], pair, 4_KiB, options)) == passed);
    CHECK(exercise(gpu::one_to_all(pair[1], pair, 4_KiB, options)) == passed);
  }
  CHECK(exercise(gpu::pointer_chase{pair[0], 64_KiB, {pair[1]}}) == passed);
}

TEST_CASE("a small copy's latency is reported as a time") {
  gpu::workload work = gpu::one_at_a_time(gpu::host_to_device{test_devices().front(), 8_B});
  CHECK(exercise(work) == passed);
  CHECK(work.describe().path.latency);
}

TEST_CASE("the caller's current GPU and last error stay as they were") {
  const auto all = test_devices();
  const int before = gpu::device::current().index();
  CHECK(exercise(gpu::device_to_device{all.back(), 1_MiB}) == passed);
  CHECK_FAILS(gpu::device_to_device(all.back(), 1024_TiB), "out_of_memory");
  CHECK(gpu::device::current().index() == before);
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("bad input names the value and the cause") {
  const gpu::device card = test_devices().front();
  CHECK_FAILS(gpu::device{99}, "there is no GPU 99: CUDA shows ");
  CHECK_FAILS(gpu::device{-1}, "there is no GPU -1");
  CHECK_FAILS(gpu::host_to_device(card, 0_B), "invalid_argument: cannot allocate a buffer of 0");
  CHECK_FAILS(gpu::device_to_device(card, 1024_TiB), "cannot allocate 1024 TiB on gpu0, which has");
  CHECK_FAILS(gpu::host_to_device(card, 1_KiB, {fr::host_memory_kind::pinned, 999}), "node 999");
  CHECK_FAILS(gpu::host_to_device(card, 1_KiB, {fr::host_memory_kind::pinned, -2}), "node -2");
  CHECK_FAILS(
      gpu::host_to_device(card, 1_KiB, {fr::host_memory_kind::pageable, {}, gpu::by_kernel()}),
      "a kernel cannot copy pageable memory");
  CHECK_FAILS(gpu::host_to_device(card, 1_KiB, {{}, {}, {}, 0s}), "timeout must be positive");
  CHECK_FAILS(gpu::peer_read(card, card, 1_KiB), "gpu0 cannot be its own peer");
  CHECK_FAILS(gpu::all_to_one(card, {card}, 1_KiB), "has no workloads");
  CHECK_FAILS(gpu::all_at_once<gpu::host_to_device>({}, 1_KiB), "no GPUs");
}
