// The members and enumerators of release 0.1. Never edit it: see docs/api.md.
#include <cstddef>
#include <initializer_list>
#include <type_traits>

#include <fullrate/benchmark.hpp>
#include <fullrate/compare/compare.hpp>
#include <fullrate/fullrate.hpp>
#include <fullrate/gpu.cuh>
#include <fullrate/gpudirect.hpp>
#include <fullrate/import/explain.hpp>
#include <fullrate/mpi.hpp>
#include <fullrate/rdma.hpp>

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace compat_members {

template <class A, class B>
constexpr bool is = std::is_same_v<A, B>;

template <class... Values>
constexpr bool exist(Values...) {
  return true;
}

/// Brace lists depend on the order of the members.
constexpr bool in_order(std::initializer_list<std::size_t> offsets) {
  for (const std::size_t* next = offsets.begin() + 1; next != offsets.end(); ++next) {
    if (next[-1] >= *next) return false;
  }
  return true;
}

}  // namespace compat_members

namespace fullrate::compat {
using namespace compat_members;

static_assert(is<decltype(benchmark_options::facts), std::optional<fullrate::facts>>);
static_assert(is<decltype(benchmark_options::batch_time), seconds>);
static_assert(is<decltype(benchmark_options::warm_up), seconds>);
static_assert(in_order({offsetof(benchmark_options, facts), offsetof(benchmark_options, batch_time),
                        offsetof(benchmark_options, warm_up)}));
static_assert(is<decltype(check_options::budget), seconds>);
static_assert(is<decltype(check_options::host_memory), std::optional<bytes>>);
static_assert(is<decltype(check_options::gpu_memory), std::optional<bytes>>);
static_assert(is<decltype(check_options::progress),
                 std::function<void(const std::string& step, const report& so_far)>>);
static_assert(is<decltype(check_options::amend_facts), std::function<void(facts&)>>);
static_assert(is<decltype(check_options::sysfs), std::string>);
static_assert(is<decltype(fact_value::value), std::string>);
static_assert(is<decltype(fact_value::machines), std::vector<std::size_t>>);
static_assert(in_order({offsetof(fact_value, value), offsetof(fact_value, machines)}));
static_assert(is<decltype(compared_fact::subject), std::string>);
static_assert(is<decltype(compared_fact::fact), std::string>);
static_assert(is<decltype(compared_fact::values), std::vector<fact_value>>);
static_assert(in_order({offsetof(compared_fact, subject), offsetof(compared_fact, fact),
                        offsetof(compared_fact, values)}));
static_assert(is<decltype(machine_rate::machine), std::size_t>);
static_assert(is<decltype(machine_rate::median), rate>);
static_assert(is<decltype(machine_rate::outlier), bool>);
static_assert(is<decltype(machine_rate::causes), std::vector<std::string>>);
static_assert(is<decltype(machine_rate::explained), bool>);
static_assert(in_order({offsetof(machine_rate, machine), offsetof(machine_rate, median),
                        offsetof(machine_rate, outlier), offsetof(machine_rate, causes),
                        offsetof(machine_rate, explained)}));
static_assert(is<decltype(compared_rate::name), std::string>);
static_assert(is<decltype(compared_rate::kind), path_kind>);
static_assert(is<decltype(compared_rate::rates), std::vector<machine_rate>>);
static_assert(is<decltype(compared_rate::typical), rate>);
static_assert(is<decltype(compared_rate::spread), double>);
static_assert(in_order({offsetof(compared_rate, name), offsetof(compared_rate, kind),
                        offsetof(compared_rate, rates), offsetof(compared_rate, typical),
                        offsetof(compared_rate, spread)}));
static_assert(is<decltype(compared_group::kind), std::string>);
static_assert(is<decltype(compared_group::machines), std::vector<std::size_t>>);
static_assert(is<decltype(compared_group::rates), std::vector<compared_rate>>);
static_assert(is<decltype(compared_group::facts), std::vector<compared_fact>>);
static_assert(in_order({offsetof(compared_group, kind), offsetof(compared_group, machines),
                        offsetof(compared_group, rates), offsetof(compared_group, facts)}));
static_assert(is<decltype(comparison::machines), std::vector<std::string>>);
static_assert(is<decltype(comparison::groups), std::vector<compared_group>>);
static_assert(is<decltype(comparison::summary), report>);
static_assert(in_order({offsetof(comparison, machines), offsetof(comparison, groups),
                        offsetof(comparison, summary)}));
static_assert(exist(path_kind::custom, path_kind::host_memory, path_kind::gpu_memory,
                    path_kind::host_to_gpu, path_kind::gpu_to_host, path_kind::gpu_to_gpu,
                    path_kind::rdma, path_kind::mpi));
static_assert(exist(mover::cpu, mover::kernel, mover::copy_engine, mover::adapter));
static_assert(exist(host_memory_kind::pinned, host_memory_kind::pageable,
                    host_memory_kind::write_combined));
static_assert(exist(duplex::one_way, duplex::both_summed, duplex::both_each));
static_assert(exist(byte_counting::payload, byte_counting::traffic));
static_assert(exist(experiment::other_numa_node, experiment::larger_size,
                    experiment::more_queue_pairs, experiment::longer_warm_up));
static_assert(is<decltype(conditions::kind), path_kind>);
static_assert(is<decltype(conditions::device), std::string>);
static_assert(is<decltype(conditions::peer), std::string>);
static_assert(is<decltype(conditions::operation), std::string>);
static_assert(is<decltype(conditions::moved_by), std::optional<mover>>);
static_assert(is<decltype(conditions::host_memory), std::optional<host_memory_kind>>);
static_assert(is<decltype(conditions::direction), duplex>);
static_assert(is<decltype(conditions::devices_at_once), int>);
static_assert(is<decltype(conditions::numa_node), std::optional<int>>);
static_assert(is<decltype(conditions::threads), std::optional<int>>);
static_assert(is<decltype(conditions::transfer_size), std::optional<bytes>>);
static_assert(is<decltype(conditions::access_width), std::optional<bytes>>);
static_assert(is<decltype(conditions::queue_pairs), std::optional<int>>);
static_assert(is<decltype(conditions::mtu), std::optional<bytes>>);
static_assert(is<decltype(conditions::gpu), std::optional<std::string>>);
static_assert(is<decltype(conditions::loopback), bool>);
static_assert(is<decltype(conditions::latency), bool>);
static_assert(is<decltype(conditions::user_code), bool>);
static_assert(is<decltype(conditions::unoptimized), bool>);
static_assert(is<decltype(conditions::declared_ceiling), std::optional<rate>>);
static_assert(
    in_order({offsetof(conditions, kind),          offsetof(conditions, device),
              offsetof(conditions, peer),          offsetof(conditions, operation),
              offsetof(conditions, moved_by),      offsetof(conditions, host_memory),
              offsetof(conditions, direction),     offsetof(conditions, devices_at_once),
              offsetof(conditions, numa_node),     offsetof(conditions, threads),
              offsetof(conditions, transfer_size), offsetof(conditions, access_width),
              offsetof(conditions, queue_pairs),   offsetof(conditions, mtu),
              offsetof(conditions, gpu),           offsetof(conditions, loopback),
              offsetof(conditions, latency),       offsetof(conditions, user_code),
              offsetof(conditions, unoptimized),   offsetof(conditions, declared_ceiling)}));
static_assert(is<decltype(workload_description::name), std::string>);
static_assert(is<decltype(workload_description::payload), bytes>);
static_assert(is<decltype(workload_description::traffic), bytes>);
static_assert(is<decltype(workload_description::working_set), bytes>);
static_assert(is<decltype(workload_description::counting), byte_counting>);
static_assert(is<decltype(workload_description::path), conditions>);
static_assert(is<decltype(workload_description::flops), std::optional<double>>);
static_assert(is<decltype(workload_description::peak), std::optional<rate>>);
static_assert(
    in_order({offsetof(workload_description, name), offsetof(workload_description, payload),
              offsetof(workload_description, traffic), offsetof(workload_description, working_set),
              offsetof(workload_description, counting), offsetof(workload_description, path),
              offsetof(workload_description, flops), offsetof(workload_description, peak)}));
static_assert(exist(error_kind::invalid_argument, error_kind::unavailable, error_kind::unsupported,
                    error_kind::out_of_memory, error_kind::memory_lock, error_kind::permission,
                    error_kind::busy, error_kind::timeout, error_kind::connection,
                    error_kind::device_failure, error_kind::bad_file, error_kind::system));
static_assert(exist(rate_unit::bytes, rate_unit::bits, rate_unit::binary_bytes));
static_assert(is<decltype(measure_options::budget), seconds>);
static_assert(is<decltype(measure_options::precision), double>);
static_assert(is<decltype(measure_options::warm_up), std::optional<seconds>>);
static_assert(is<decltype(measure_options::minimum_time), std::optional<seconds>>);
static_assert(is<decltype(measure_options::batch_time), std::optional<seconds>>);
static_assert(is<decltype(measure_options::verify), bool>);
static_assert(in_order({offsetof(measure_options, budget), offsetof(measure_options, precision),
                        offsetof(measure_options, warm_up), offsetof(measure_options, minimum_time),
                        offsetof(measure_options, batch_time), offsetof(measure_options, verify)}));
static_assert(exist(stability::unknown, stability::steady, stability::rising, stability::unstable));
static_assert(exist(verification::unchecked, verification::passed, verification::failed));
static_assert(is<decltype(rate_range::low), rate>);
static_assert(is<decltype(rate_range::high), rate>);
static_assert(in_order({offsetof(rate_range, low), offsetof(rate_range, high)}));
static_assert(is<decltype(latency_percentiles::minimum), std::optional<seconds>>);
static_assert(is<decltype(latency_percentiles::median), std::optional<seconds>>);
static_assert(is<decltype(latency_percentiles::p90), std::optional<seconds>>);
static_assert(is<decltype(latency_percentiles::p99), std::optional<seconds>>);
static_assert(is<decltype(latency_percentiles::p999), std::optional<seconds>>);
static_assert(is<decltype(latency_percentiles::maximum), std::optional<seconds>>);
static_assert(in_order({offsetof(latency_percentiles, minimum),
                        offsetof(latency_percentiles, median), offsetof(latency_percentiles, p90),
                        offsetof(latency_percentiles, p99), offsetof(latency_percentiles, p999),
                        offsetof(latency_percentiles, maximum)}));
static_assert(is<decltype(trace_point::time), seconds>);
static_assert(is<decltype(trace_point::value), double>);
static_assert(in_order({offsetof(trace_point, time), offsetof(trace_point, value)}));
static_assert(is<decltype(trace::name), std::string>);
static_assert(is<decltype(trace::unit), std::string>);
static_assert(is<decltype(trace::points), std::vector<trace_point>>);
static_assert(in_order({offsetof(trace, name), offsetof(trace, unit), offsetof(trace, points)}));
static_assert(is<decltype(measurement::description), workload_description>);
static_assert(is<decltype(measurement::median), rate>);
static_assert(is<decltype(measurement::samples), std::vector<rate>>);
static_assert(is<decltype(measurement::spread), std::optional<double>>);
static_assert(is<decltype(measurement::interval), std::optional<rate_range>>);
static_assert(is<decltype(measurement::overall), std::optional<rate>>);
static_assert(is<decltype(measurement::stability), fullrate::stability>);
static_assert(is<decltype(measurement::verification), fullrate::verification>);
static_assert(is<decltype(measurement::elapsed), std::optional<seconds>>);
static_assert(is<decltype(measurement::warm_up), std::optional<seconds>>);
static_assert(is<decltype(measurement::latency), std::optional<latency_percentiles>>);
static_assert(is<decltype(measurement::traces), std::vector<trace>>);
static_assert(is<decltype(measurement::experiment), std::optional<fullrate::experiment>>);
static_assert(is<decltype(measurement::tool), std::optional<std::string>>);
static_assert(is<decltype(measurement::uncertainty), std::optional<double>>);
static_assert(is<decltype(measurement::attempts), std::optional<int>>);
static_assert(in_order({offsetof(measurement, description), offsetof(measurement, median),
                        offsetof(measurement, samples), offsetof(measurement, spread),
                        offsetof(measurement, interval), offsetof(measurement, overall),
                        offsetof(measurement, stability), offsetof(measurement, verification),
                        offsetof(measurement, elapsed), offsetof(measurement, warm_up),
                        offsetof(measurement, latency), offsetof(measurement, traces),
                        offsetof(measurement, experiment), offsetof(measurement, tool),
                        offsetof(measurement, uncertainty), offsetof(measurement, attempts)}));
static_assert(is<decltype(skip::name), std::string>);
static_assert(is<decltype(skip::reason), std::string>);
static_assert(is<decltype(skip::remedy), std::string>);
static_assert(is<decltype(skip::cause), std::optional<error_kind>>);
static_assert(is<decltype(skip::device), std::string>);
static_assert(in_order({offsetof(skip, name), offsetof(skip, reason), offsetof(skip, remedy),
                        offsetof(skip, cause), offsetof(skip, device)}));
static_assert(is<decltype(waiver::id), std::string>);
static_assert(is<decltype(waiver::subject), std::string>);
static_assert(in_order({offsetof(waiver, id), offsetof(waiver, subject)}));
static_assert(is<decltype(diagnose_options::baseline), std::optional<report>>);
static_assert(is<decltype(diagnose_options::shared_node), bool>);
static_assert(is<decltype(diagnose_options::required), std::vector<std::string>>);
static_assert(is<decltype(diagnose_options::waivers), std::vector<waiver>>);
static_assert(is<decltype(diagnose_options::rules), std::vector<rule>>);
static_assert(in_order({offsetof(diagnose_options, baseline),
                        offsetof(diagnose_options, shared_node),
                        offsetof(diagnose_options, required), offsetof(diagnose_options, waivers),
                        offsetof(diagnose_options, rules)}));
static_assert(exist(severity::note, severity::warn, severity::fail));
static_assert(exist(verdict::unknown, verdict::pass, verdict::warn, verdict::fail));
static_assert(exist(certainty::suspected, certainty::confirmed));
static_assert(exist(responsibility::job, responsibility::configuration, responsibility::hardware));
static_assert(is<decltype(finding::id), std::string>);
static_assert(is<decltype(finding::subject), std::string>);
static_assert(is<decltype(finding::severity), fullrate::severity>);
static_assert(is<decltype(finding::evidence), std::string>);
static_assert(is<decltype(finding::remedy), std::string>);
static_assert(is<decltype(finding::certainty), fullrate::certainty>);
static_assert(is<decltype(finding::owner), std::optional<responsibility>>);
static_assert(is<decltype(finding::rate_after_fix), std::optional<rate_range>>);
static_assert(is<decltype(finding::measurements), std::vector<std::string>>);
static_assert(is<decltype(finding::waived), bool>);
static_assert(in_order({offsetof(finding, id), offsetof(finding, subject),
                        offsetof(finding, severity), offsetof(finding, evidence),
                        offsetof(finding, remedy), offsetof(finding, certainty),
                        offsetof(finding, owner), offsetof(finding, rate_after_fix),
                        offsetof(finding, measurements), offsetof(finding, waived)}));
static_assert(is<decltype(judged_measurement::expected), std::optional<expectation>>);
static_assert(is<decltype(judged_measurement::hops), std::vector<hop>>);
static_assert(is<decltype(judged_measurement::outcome), verdict>);
static_assert(is<decltype(judged_measurement::remark), std::string>);
static_assert(is<decltype(judged_measurement::baseline), std::optional<rate>>);
static_assert(is<decltype(report::facts), fullrate::facts>);
static_assert(is<decltype(report::measurements), std::vector<judged_measurement>>);
static_assert(is<decltype(report::findings), std::vector<finding>>);
static_assert(is<decltype(report::skipped), std::vector<skip>>);
static_assert(is<decltype(report::links_judged), int>);
static_assert(is<decltype(report::time), std::string>);
static_assert(is<decltype(report::version), std::string>);
static_assert(is<decltype(report::elapsed), std::optional<seconds>>);
static_assert(is<decltype(report::nodes), std::vector<report>>);
static_assert(
    in_order({offsetof(report, facts), offsetof(report, measurements), offsetof(report, findings),
              offsetof(report, skipped), offsetof(report, links_judged), offsetof(report, time),
              offsetof(report, version), offsetof(report, elapsed), offsetof(report, nodes)}));
static_assert(exist(throttle_reason::idle, throttle_reason::application_clocks,
                    throttle_reason::power_cap, throttle_reason::hardware_slowdown,
                    throttle_reason::software_thermal, throttle_reason::hardware_thermal,
                    throttle_reason::power_brake, throttle_reason::sync_boost,
                    throttle_reason::display_clocks));
static_assert(exist(port_state::down, port_state::initializing, port_state::armed,
                    port_state::active));
static_assert(exist(link_layer::infiniband, link_layer::ethernet));
static_assert(is<decltype(pcie_state::generation), std::optional<pcie_gen>>);
static_assert(is<decltype(pcie_state::width), std::optional<int>>);
static_assert(in_order({offsetof(pcie_state, generation), offsetof(pcie_state, width)}));
static_assert(is<decltype(pcie_link_facts::current), pcie_state>);
static_assert(is<decltype(pcie_link_facts::device_max), pcie_state>);
static_assert(is<decltype(pcie_link_facts::port_max), pcie_state>);
static_assert(is<decltype(pcie_link_facts::common_max), pcie_state>);
static_assert(is<decltype(pcie_link_facts::device_address), std::optional<std::string>>);
static_assert(is<decltype(pcie_link_facts::port_address), std::optional<std::string>>);
static_assert(is<decltype(pcie_link_facts::is_virtual), std::optional<bool>>);
static_assert(is<decltype(pcie_link_facts::acs_redirect), std::optional<bool>>);
static_assert(is<decltype(pcie_link_facts::max_payload), std::optional<bytes>>);
static_assert(is<decltype(pcie_link_facts::errors), counters>);
static_assert(is<decltype(pcie_link_facts::new_errors), counters>);
static_assert(
    in_order({offsetof(pcie_link_facts, current), offsetof(pcie_link_facts, device_max),
              offsetof(pcie_link_facts, port_max), offsetof(pcie_link_facts, common_max),
              offsetof(pcie_link_facts, device_address), offsetof(pcie_link_facts, port_address),
              offsetof(pcie_link_facts, is_virtual), offsetof(pcie_link_facts, acs_redirect),
              offsetof(pcie_link_facts, max_payload), offsetof(pcie_link_facts, errors),
              offsetof(pcie_link_facts, new_errors)}));
static_assert(is<decltype(pci_facts::address), std::optional<std::string>>);
static_assert(is<decltype(pci_facts::links), std::vector<pcie_link_facts>>);
static_assert(is<decltype(pci_facts::numa_node), std::optional<int>>);
static_assert(is<decltype(pci_facts::name), std::optional<std::string>>);
static_assert(is<decltype(pci_facts::vendor_id), std::optional<int>>);
static_assert(is<decltype(pci_facts::device_id), std::optional<int>>);
static_assert(is<decltype(pci_facts::class_code), std::optional<int>>);
static_assert(in_order({offsetof(pci_facts, address), offsetof(pci_facts, links),
                        offsetof(pci_facts, numa_node), offsetof(pci_facts, name),
                        offsetof(pci_facts, vendor_id), offsetof(pci_facts, device_id),
                        offsetof(pci_facts, class_code)}));
static_assert(is<decltype(gpu_facts::id), std::string>);
static_assert(is<decltype(gpu_facts::name), std::optional<std::string>>);
static_assert(is<decltype(gpu_facts::uuid), std::optional<std::string>>);
static_assert(is<decltype(gpu_facts::driver), std::optional<std::string>>);
static_assert(is<decltype(gpu_facts::pci), pci_facts>);
static_assert(is<decltype(gpu_facts::under_load), std::optional<bool>>);
static_assert(is<decltype(gpu_facts::coherent_host_link), std::optional<bool>>);
static_assert(is<decltype(gpu_facts::memory_size), std::optional<bytes>>);
static_assert(is<decltype(gpu_facts::memory_bus_bits), std::optional<int>>);
static_assert(is<decltype(gpu_facts::hbm), std::optional<bool>>);
static_assert(is<decltype(gpu_facts::memory_peak), std::optional<rate>>);
static_assert(is<decltype(gpu_facts::l2_size), std::optional<bytes>>);
static_assert(is<decltype(gpu_facts::sm_count), std::optional<int>>);
static_assert(is<decltype(gpu_facts::ecc), std::optional<bool>>);
static_assert(is<decltype(gpu_facts::mig), std::optional<bool>>);
static_assert(is<decltype(gpu_facts::memory_clock), std::optional<frequency>>);
static_assert(is<decltype(gpu_facts::max_memory_clock), std::optional<frequency>>);
static_assert(is<decltype(gpu_facts::sm_clock), std::optional<frequency>>);
static_assert(is<decltype(gpu_facts::max_sm_clock), std::optional<frequency>>);
static_assert(is<decltype(gpu_facts::application_sm_clock), std::optional<frequency>>);
static_assert(is<decltype(gpu_facts::performance_state), std::optional<int>>);
static_assert(
    is<decltype(gpu_facts::throttle_reasons), std::optional<std::vector<throttle_reason>>>);
static_assert(is<decltype(gpu_facts::power_watts), std::optional<double>>);
static_assert(is<decltype(gpu_facts::power_limit_watts), std::optional<double>>);
static_assert(is<decltype(gpu_facts::temperature_celsius), std::optional<double>>);
static_assert(is<decltype(gpu_facts::other_processes), std::optional<int>>);
static_assert(is<decltype(gpu_facts::nvlink_generation), std::optional<int>>);
static_assert(is<decltype(gpu_facts::nvlinks_active), std::optional<int>>);
static_assert(is<decltype(gpu_facts::nvlinks_total), std::optional<int>>);
static_assert(is<decltype(gpu_facts::nvlink_peers), std::optional<std::vector<std::string>>>);
static_assert(is<decltype(gpu_facts::gpudirect), std::optional<bool>>);
static_assert(is<decltype(gpu_facts::new_ecc_errors), std::optional<std::uint64_t>>);
static_assert(is<decltype(gpu_facts::nvlinks_to), std::map<std::string, std::uint64_t>>);
static_assert(in_order({offsetof(gpu_facts, id),
                        offsetof(gpu_facts, name),
                        offsetof(gpu_facts, uuid),
                        offsetof(gpu_facts, driver),
                        offsetof(gpu_facts, pci),
                        offsetof(gpu_facts, under_load),
                        offsetof(gpu_facts, coherent_host_link),
                        offsetof(gpu_facts, memory_size),
                        offsetof(gpu_facts, memory_bus_bits),
                        offsetof(gpu_facts, hbm),
                        offsetof(gpu_facts, memory_peak),
                        offsetof(gpu_facts, l2_size),
                        offsetof(gpu_facts, sm_count),
                        offsetof(gpu_facts, ecc),
                        offsetof(gpu_facts, mig),
                        offsetof(gpu_facts, memory_clock),
                        offsetof(gpu_facts, max_memory_clock),
                        offsetof(gpu_facts, sm_clock),
                        offsetof(gpu_facts, max_sm_clock),
                        offsetof(gpu_facts, application_sm_clock),
                        offsetof(gpu_facts, performance_state),
                        offsetof(gpu_facts, throttle_reasons),
                        offsetof(gpu_facts, power_watts),
                        offsetof(gpu_facts, power_limit_watts),
                        offsetof(gpu_facts, temperature_celsius),
                        offsetof(gpu_facts, other_processes),
                        offsetof(gpu_facts, nvlink_generation),
                        offsetof(gpu_facts, nvlinks_active),
                        offsetof(gpu_facts, nvlinks_total),
                        offsetof(gpu_facts, nvlink_peers),
                        offsetof(gpu_facts, gpudirect),
                        offsetof(gpu_facts, new_ecc_errors),
                        offsetof(gpu_facts, nvlinks_to)}));
static_assert(is<decltype(port_facts::id), std::string>);
static_assert(is<decltype(port_facts::model), std::optional<std::string>>);
static_assert(is<decltype(port_facts::firmware), std::optional<std::string>>);
static_assert(is<decltype(port_facts::guid), std::optional<std::string>>);
static_assert(is<decltype(port_facts::pci), pci_facts>);
static_assert(is<decltype(port_facts::state), std::optional<port_state>>);
static_assert(is<decltype(port_facts::link_up), std::optional<bool>>);
static_assert(is<decltype(port_facts::layer), std::optional<link_layer>>);
static_assert(is<decltype(port_facts::width), std::optional<int>>);
static_assert(is<decltype(port_facts::speed), std::optional<ib_speed>>);
static_assert(is<decltype(port_facts::max_width), std::optional<int>>);
static_assert(is<decltype(port_facts::max_speed), std::optional<ib_speed>>);
static_assert(is<decltype(port_facts::nominal_rate), std::optional<rate>>);
static_assert(is<decltype(port_facts::mtu), std::optional<bytes>>);
static_assert(is<decltype(port_facts::max_mtu), std::optional<bytes>>);
static_assert(is<decltype(port_facts::roce), std::optional<roce_version>>);
static_assert(is<decltype(port_facts::sm_lid), std::optional<int>>);
static_assert(is<decltype(port_facts::software), std::optional<bool>>);
static_assert(is<decltype(port_facts::errors), counters>);
static_assert(is<decltype(port_facts::new_errors), counters>);
static_assert(in_order({offsetof(port_facts, id),           offsetof(port_facts, model),
                        offsetof(port_facts, firmware),     offsetof(port_facts, guid),
                        offsetof(port_facts, pci),          offsetof(port_facts, state),
                        offsetof(port_facts, link_up),      offsetof(port_facts, layer),
                        offsetof(port_facts, width),        offsetof(port_facts, speed),
                        offsetof(port_facts, max_width),    offsetof(port_facts, max_speed),
                        offsetof(port_facts, nominal_rate), offsetof(port_facts, mtu),
                        offsetof(port_facts, max_mtu),      offsetof(port_facts, roce),
                        offsetof(port_facts, sm_lid),       offsetof(port_facts, software),
                        offsetof(port_facts, errors),       offsetof(port_facts, new_errors)}));
static_assert(is<decltype(host_facts::name), std::optional<std::string>>);
static_assert(is<decltype(host_facts::cpu_model), std::optional<std::string>>);
static_assert(is<decltype(host_facts::kernel), std::optional<std::string>>);
static_assert(is<decltype(host_facts::virtual_machine), std::optional<bool>>);
static_assert(is<decltype(host_facts::cores), std::optional<int>>);
static_assert(is<decltype(host_facts::usable_cores), std::optional<int>>);
static_assert(is<decltype(host_facts::numa_nodes), std::optional<int>>);
static_assert(is<decltype(host_facts::memory_size), std::optional<bytes>>);
static_assert(is<decltype(host_facts::cache_size), std::optional<bytes>>);
static_assert(is<decltype(host_facts::dram_speed), std::optional<frequency>>);
static_assert(is<decltype(host_facts::dram_channels), std::optional<int>>);
static_assert(is<decltype(host_facts::dram_channels_total), std::optional<int>>);
static_assert(is<decltype(host_facts::dram_peak), std::optional<rate>>);
static_assert(is<decltype(host_facts::memlock_limit), std::optional<bytes>>);
static_assert(is<decltype(host_facts::distortions), std::vector<std::string>>);
static_assert(in_order({offsetof(host_facts, name), offsetof(host_facts, cpu_model),
                        offsetof(host_facts, kernel), offsetof(host_facts, virtual_machine),
                        offsetof(host_facts, cores), offsetof(host_facts, usable_cores),
                        offsetof(host_facts, numa_nodes), offsetof(host_facts, memory_size),
                        offsetof(host_facts, cache_size), offsetof(host_facts, dram_speed),
                        offsetof(host_facts, dram_channels),
                        offsetof(host_facts, dram_channels_total), offsetof(host_facts, dram_peak),
                        offsetof(host_facts, memlock_limit), offsetof(host_facts, distortions)}));
static_assert(is<decltype(facts::host), host_facts>);
static_assert(is<decltype(facts::gpus), std::vector<gpu_facts>>);
static_assert(is<decltype(facts::ports), std::vector<port_facts>>);
static_assert(is<decltype(facts::others), std::vector<pci_facts>>);
static_assert(in_order({offsetof(facts, host), offsetof(facts, gpus), offsetof(facts, ports),
                        offsetof(facts, others)}));
static_assert(is<decltype(sysfs_options::root), std::string>);
static_assert(is<decltype(sysfs_options::udev_data), std::string>);
static_assert(in_order({offsetof(sysfs_options, root), offsetof(sysfs_options, udev_data)}));
static_assert(is<decltype(paste::text), std::string>);
static_assert(is<decltype(paste::name), std::string>);
static_assert(in_order({offsetof(paste, text), offsetof(paste, name)}));
static_assert(is<decltype(explain_options::machine), std::string>);
static_assert(is<decltype(explain_options::device), std::string>);
static_assert(is<decltype(explain_options::separate), bool>);
static_assert(is<decltype(explain_options::memory_bus_bits), std::optional<int>>);
static_assert(is<decltype(explain_options::memory_clock), std::optional<frequency>>);
static_assert(is<decltype(explain_options::ecc), std::optional<bool>>);
static_assert(is<decltype(explain_options::pcie), std::optional<pcie_link>>);
static_assert(is<decltype(explain_options::infiniband), std::optional<infiniband_link>>);
static_assert(is<decltype(explain_options::ethernet), std::optional<rate>>);
static_assert(is<decltype(explain_options::gpu_memory_rate), std::optional<rate>>);
static_assert(is<decltype(explain_options::host_to_gpu_rate), std::optional<rate>>);
static_assert(is<decltype(explain_options::gpu_to_host_rate), std::optional<rate>>);
static_assert(is<decltype(explain_options::rdma_rate), std::optional<rate>>);
static_assert(is<decltype(efficiency::low), double>);
static_assert(is<decltype(efficiency::high), double>);
static_assert(is<decltype(efficiency::warn_below), double>);
static_assert(is<decltype(efficiency::fail_below), double>);
static_assert(in_order({offsetof(efficiency, low), offsetof(efficiency, high),
                        offsetof(efficiency, warn_below), offsetof(efficiency, fail_below)}));
static_assert(exist(link_family::pcie, link_family::infiniband, link_family::roce));
static_assert(exist(pcie_gen::gen1, pcie_gen::gen2, pcie_gen::gen3, pcie_gen::gen4, pcie_gen::gen5,
                    pcie_gen::gen6, pcie_gen::gen7));
static_assert(exist(ib_speed::sdr, ib_speed::ddr, ib_speed::qdr, ib_speed::fdr10, ib_speed::fdr,
                    ib_speed::edr, ib_speed::hdr, ib_speed::ndr, ib_speed::xdr));
static_assert(exist(roce_version::v1, roce_version::v2, roce_version::v2_ipv6));
static_assert(exist(gpu_memory_kind::gddr, gpu_memory_kind::gddr_ecc, gpu_memory_kind::hbm));
static_assert(is<decltype(expectation::ceiling), rate>);
static_assert(is<decltype(expectation::band), rate_range>);
static_assert(is<decltype(expectation::warn_below), rate>);
static_assert(is<decltype(expectation::fail_below), rate>);
static_assert(is<decltype(expectation::rated), rate_range>);
static_assert(is<decltype(expectation::bottleneck), hop>);
static_assert(in_order({offsetof(expectation, ceiling), offsetof(expectation, band),
                        offsetof(expectation, warn_below), offsetof(expectation, fail_below),
                        offsetof(expectation, rated), offsetof(expectation, bottleneck)}));
static_assert(is<decltype(transfer_model::latency), seconds>);
static_assert(is<decltype(transfer_model::peak), rate>);
static_assert(in_order({offsetof(transfer_model, latency), offsetof(transfer_model, peak)}));
static_assert(is<decltype(transfer_point::size), bytes>);
static_assert(is<decltype(transfer_point::time), seconds>);
static_assert(in_order({offsetof(transfer_point, size), offsetof(transfer_point, time)}));
static_assert(is<decltype(transfer_fit::model), transfer_model>);
static_assert(is<decltype(transfer_fit::residual), double>);
static_assert(in_order({offsetof(transfer_fit, model), offsetof(transfer_fit, residual)}));
static_assert(is<decltype(text_options::color), bool>);
static_assert(is<decltype(text_options::columns), std::size_t>);
static_assert(in_order({offsetof(text_options, color), offsetof(text_options, columns)}));
static_assert(is<decltype(trial::deadline), std::chrono::steady_clock::time_point>);
static_assert(is<decltype(trial::host_memory), std::optional<bytes>>);
static_assert(is<decltype(trial::gpu_memory), std::optional<bytes>>);
static_assert(is<decltype(trial::experiment), std::optional<fullrate::experiment>>);
static_assert(in_order({offsetof(trial, deadline), offsetof(trial, host_memory),
                        offsetof(trial, gpu_memory), offsetof(trial, experiment)}));
static_assert(is<decltype(step::name), std::string>);
static_assert(is<decltype(step::run), std::function<measurement(const trial&, facts&)>>);
static_assert(is<decltype(step::device), std::string>);
static_assert(is<decltype(step::experiments), std::vector<experiment>>);
static_assert(is<decltype(step::weight), double>);
static_assert(is<decltype(step::least_time), seconds>);
static_assert(in_order({offsetof(step, name), offsetof(step, run), offsetof(step, device),
                        offsetof(step, experiments), offsetof(step, weight),
                        offsetof(step, least_time)}));
static_assert(is<decltype(plan::steps), std::vector<step>>);
static_assert(is<decltype(plan::skipped), std::vector<skip>>);
static_assert(in_order({offsetof(plan, steps), offsetof(plan, skipped)}));
static_assert(is<decltype(scripted_phase::speed), rate>);
static_assert(is<decltype(scripted_phase::duration), seconds>);
static_assert(in_order({offsetof(scripted_phase, speed), offsetof(scripted_phase, duration)}));
}  // namespace fullrate::compat

namespace fullrate::gpu::compat {
using namespace compat_members;

static_assert(is<decltype(launch_shape::threads), unsigned>);
static_assert(is<decltype(launch_shape::unroll), int>);
static_assert(is<decltype(launch_shape::blocks_per_sm), unsigned>);
static_assert(in_order({offsetof(launch_shape, threads), offsetof(launch_shape, unroll),
                        offsetof(launch_shape, blocks_per_sm)}));
static_assert(is<decltype(kernel_options::threads), std::optional<unsigned>>);
static_assert(is<decltype(kernel_options::blocks_per_sm), std::optional<unsigned>>);
static_assert(is<decltype(kernel_options::search), bool>);
static_assert(is<decltype(kernel_options::source_offset), bytes>);
static_assert(is<decltype(kernel_options::destination_offset), bytes>);
static_assert(is<decltype(kernel_options::timeout), seconds>);
static_assert(in_order({offsetof(kernel_options, threads), offsetof(kernel_options, blocks_per_sm),
                        offsetof(kernel_options, search), offsetof(kernel_options, source_offset),
                        offsetof(kernel_options, destination_offset),
                        offsetof(kernel_options, timeout)}));
static_assert(is<decltype(chase_options::peer), std::optional<device>>);
static_assert(is<decltype(chase_options::on_host), bool>);
static_assert(is<decltype(chase_options::numa_node), std::optional<int>>);
static_assert(is<decltype(chase_options::timeout), seconds>);
static_assert(in_order({offsetof(chase_options, peer), offsetof(chase_options, on_host),
                        offsetof(chase_options, numa_node), offsetof(chase_options, timeout)}));
static_assert(is<decltype(suite_options::devices), std::vector<int>>);
static_assert(is<decltype(suite_options::all_devices), bool>);
static_assert(is<decltype(suite_options::peers), bool>);
static_assert(is<decltype(suite_options::all_at_once), bool>);
static_assert(is<decltype(suite_options::timeout), seconds>);
static_assert(in_order({offsetof(suite_options, devices), offsetof(suite_options, all_devices),
                        offsetof(suite_options, peers), offsetof(suite_options, all_at_once),
                        offsetof(suite_options, timeout)}));
static_assert(is<decltype(timed_options::name), std::string>);
static_assert(is<decltype(timed_options::flops), std::optional<double>>);
static_assert(is<decltype(timed_options::working_set), std::optional<bytes>>);
static_assert(is<decltype(timed_options::verify), std::function<bool()>>);
static_assert(is<decltype(timed_options::timeout), seconds>);
static_assert(in_order({offsetof(timed_options, name), offsetof(timed_options, flops),
                        offsetof(timed_options, working_set), offsetof(timed_options, verify),
                        offsetof(timed_options, timeout)}));
static_assert(is<decltype(kernel_rating::kernel), measurement>);
static_assert(is<decltype(kernel_rating::copy_rate), rate>);
static_assert(is<decltype(kernel_rating::ceiling), std::optional<rate>>);
static_assert(is<decltype(kernel_rating::cache_resident), bool>);
static_assert(in_order({offsetof(kernel_rating, kernel), offsetof(kernel_rating, copy_rate),
                        offsetof(kernel_rating, ceiling),
                        offsetof(kernel_rating, cache_resident)}));
static_assert(is<decltype(copier::bind), std::function<std::function<void(cudaStream_t)>(
                                             const device&, void* to, const void* from, bytes)>>);
static_assert(is<decltype(copier::access_width), std::optional<bytes>>);
static_assert(in_order({offsetof(copier, bind), offsetof(copier, access_width)}));
static_assert(is<decltype(transfer_options::host_memory), host_memory_kind>);
static_assert(is<decltype(transfer_options::numa_node), std::optional<int>>);
static_assert(is<decltype(transfer_options::copier), gpu::copier>);
static_assert(is<decltype(transfer_options::timeout), seconds>);
static_assert(in_order({offsetof(transfer_options, host_memory),
                        offsetof(transfer_options, numa_node), offsetof(transfer_options, copier),
                        offsetof(transfer_options, timeout)}));
}  // namespace fullrate::gpu::compat

namespace fullrate::gpudirect::compat {
using namespace compat_members;

static_assert(exist(method::dmabuf, method::peer_memory));
static_assert(is<decltype(memory_options::method), std::optional<gpudirect::method>>);
static_assert(is<decltype(memory_options::port), std::string>);
static_assert(is<decltype(memory_options::timeout), seconds>);
static_assert(in_order({offsetof(memory_options, method), offsetof(memory_options, port),
                        offsetof(memory_options, timeout)}));
static_assert(is<decltype(suite_options::device), std::optional<int>>);
static_assert(is<decltype(suite_options::rdma), rdma::suite_options>);
static_assert(is<decltype(suite_options::memory), memory_options>);
static_assert(in_order({offsetof(suite_options, device), offsetof(suite_options, rdma),
                        offsetof(suite_options, memory)}));
}  // namespace fullrate::gpudirect::compat

namespace fullrate::host::compat {
using namespace compat_members;

static_assert(exist(store_kind::cached, store_kind::streaming, store_kind::automatic));
static_assert(is<decltype(kernel_options::threads), std::optional<int>>);
static_assert(is<decltype(kernel_options::numa_node), std::optional<int>>);
static_assert(is<decltype(kernel_options::huge_pages), bool>);
static_assert(is<decltype(kernel_options::search), bool>);
static_assert(in_order({offsetof(kernel_options, threads), offsetof(kernel_options, numa_node),
                        offsetof(kernel_options, huge_pages), offsetof(kernel_options, search)}));
static_assert(is<decltype(suite_options::threads), std::optional<int>>);
static_assert(is<decltype(suite_options::numa_node), std::optional<int>>);
static_assert(is<decltype(suite_options::peak), std::optional<rate>>);
static_assert(in_order({offsetof(suite_options, threads), offsetof(suite_options, numa_node),
                        offsetof(suite_options, peak)}));
}  // namespace fullrate::host::compat

namespace fullrate::mpi::compat {
using namespace compat_members;

static_assert(is<decltype(fabric::ports), std::function<std::vector<std::string>(facts&)>>);
static_assert(is<decltype(fabric::send),
                 std::function<measurement(const rdma::channel&, const std::string& port,
                                           const trial&, facts&)>>);
static_assert(is<decltype(fabric::serve),
                 std::function<void(const rdma::channel&, const std::string& port)>>);
static_assert(in_order({offsetof(fabric, ports), offsetof(fabric, send), offsetof(fabric, serve)}));
static_assert(is<decltype(check_options::fabric), std::optional<mpi::fabric>>);
static_assert(is<decltype(check_options::time_mpi), bool>);
static_assert(is<decltype(check_options::together), bool>);
static_assert(is<decltype(check_options::all_pairs), bool>);
static_assert(is<decltype(check_options::pair_time), seconds>);
static_assert(is<decltype(check_options::timeout), seconds>);
static_assert(is<decltype(check_options::node_name), std::string>);
}  // namespace fullrate::mpi::compat

namespace fullrate::rdma::compat {
using namespace compat_members;

static_assert(exist(operation::write, operation::read, operation::send));
static_assert(exist(rendezvous::tcp, rendezvous::rdma_cm));
static_assert(is<decltype(memory::address), void*>);
static_assert(is<decltype(memory::size), bytes>);
static_assert(is<decltype(memory::dmabuf), std::optional<int>>);
static_assert(is<decltype(memory::dmabuf_offset), std::uint64_t>);
static_assert(is<decltype(memory::store),
                 std::function<void(std::size_t offset, const void* from, std::size_t count)>>);
static_assert(is<decltype(memory::load),
                 std::function<void(std::size_t offset, void* to, std::size_t count)>>);
static_assert(is<decltype(memory::owner), std::shared_ptr<void>>);
static_assert(is<decltype(memory::gpu), std::optional<std::string>>);
static_assert(in_order({offsetof(memory, address), offsetof(memory, size), offsetof(memory, dmabuf),
                        offsetof(memory, dmabuf_offset), offsetof(memory, store),
                        offsetof(memory, load), offsetof(memory, owner), offsetof(memory, gpu)}));
static_assert(
    is<decltype(channel::send), std::function<void(std::string_view message, seconds timeout)>>);
static_assert(
    is<decltype(channel::receive), std::function<std::optional<std::string>(seconds timeout)>>);
static_assert(in_order({offsetof(channel, send), offsetof(channel, receive)}));
static_assert(is<decltype(connection_options::port), std::string>);
static_assert(is<decltype(connection_options::timeout), seconds>);
static_assert(is<decltype(connection_options::token), std::string>);
static_assert(is<decltype(connection_options::rendezvous), rdma::rendezvous>);
static_assert(is<decltype(connection_options::declared_rate), std::optional<rate>>);
static_assert(is<decltype(connection_options::gid_index), std::optional<int>>);
static_assert(is<decltype(connection_options::mtu), std::optional<bytes>>);
static_assert(is<decltype(connection_options::read_depth), std::optional<int>>);
static_assert(is<decltype(connection_options::service_level), std::optional<int>>);
static_assert(is<decltype(connection_options::traffic_class), std::optional<int>>);
static_assert(is<decltype(connection_options::pkey_index), int>);
static_assert(is<decltype(connection_options::retransmit_timeout), std::optional<seconds>>);
static_assert(in_order(
    {offsetof(connection_options, port), offsetof(connection_options, timeout),
     offsetof(connection_options, token), offsetof(connection_options, rendezvous),
     offsetof(connection_options, declared_rate), offsetof(connection_options, gid_index),
     offsetof(connection_options, mtu), offsetof(connection_options, read_depth),
     offsetof(connection_options, service_level), offsetof(connection_options, traffic_class),
     offsetof(connection_options, pkey_index), offsetof(connection_options, retransmit_timeout)}));
static_assert(is<decltype(loop_options::size), bytes>);
static_assert(is<decltype(loop_options::latency), bool>);
static_assert(is<decltype(loop_options::both_ways), bool>);
static_assert(is<decltype(loop_options::queue_pairs), int>);
static_assert(is<decltype(loop_options::depth), int>);
static_assert(is<decltype(loop_options::chain), std::optional<int>>);
static_assert(is<decltype(loop_options::signal_every), std::optional<int>>);
static_assert(is<decltype(loop_options::inline_data), std::optional<bool>>);
static_assert(is<decltype(loop_options::numa_node), std::optional<int>>);
static_assert(is<decltype(loop_options::allocate), allocator>);
static_assert(in_order({offsetof(loop_options, size), offsetof(loop_options, latency),
                        offsetof(loop_options, both_ways), offsetof(loop_options, queue_pairs),
                        offsetof(loop_options, depth), offsetof(loop_options, chain),
                        offsetof(loop_options, signal_every), offsetof(loop_options, inline_data),
                        offsetof(loop_options, numa_node), offsetof(loop_options, allocate)}));
static_assert(is<decltype(serve_options::connection), connection_options>);
static_assert(is<decltype(serve_options::wait), seconds>);
static_assert(is<decltype(serve_options::memory_limit), bytes>);
static_assert(is<decltype(serve_options::queue_pair_limit), int>);
static_assert(is<decltype(serve_options::depth_limit), int>);
static_assert(is<decltype(serve_options::allocate), allocator>);
static_assert(
    is<decltype(serve_options::on_refusal), std::function<void(const std::string& reason)>>);
static_assert(is<decltype(serve_options::idle), std::optional<seconds>>);
static_assert(in_order({offsetof(serve_options, connection), offsetof(serve_options, wait),
                        offsetof(serve_options, memory_limit),
                        offsetof(serve_options, queue_pair_limit),
                        offsetof(serve_options, depth_limit), offsetof(serve_options, allocate),
                        offsetof(serve_options, on_refusal), offsetof(serve_options, idle)}));
static_assert(is<decltype(served::client), std::string>);
static_assert(is<decltype(served::loops), int>);
static_assert(is<decltype(served::verification), fullrate::verification>);
static_assert(in_order({offsetof(served, client), offsetof(served, loops),
                        offsetof(served, verification)}));
static_assert(is<decltype(loop_request::operation), rdma::operation>);
static_assert(is<decltype(loop_request::options), loop_options>);
static_assert(in_order({offsetof(loop_request, operation), offsetof(loop_request, options)}));
static_assert(is<decltype(suite_options::ports), std::vector<std::string>>);
static_assert(is<decltype(suite_options::peer), std::string>);
static_assert(is<decltype(suite_options::connection), connection_options>);
static_assert(is<decltype(suite_options::loops), std::vector<loop_request>>);
static_assert(in_order({offsetof(suite_options, ports), offsetof(suite_options, peer),
                        offsetof(suite_options, connection), offsetof(suite_options, loops)}));
}  // namespace fullrate::rdma::compat
