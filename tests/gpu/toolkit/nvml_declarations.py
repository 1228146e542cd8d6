#!/usr/bin/env python3
"""Usage: nvml_declarations.py CXX

Has the compiler compare every function and constant in nvml_api.hpp with the real nvml.h.
"""
import pathlib
import re
import subprocess
import sys

HERE = pathlib.Path(__file__).resolve().parent
INCLUDE = HERE.parents[2] / "include"
OURS = (INCLUDE / "fullrate/gpu/detail/nvml_api.hpp").read_text()

CONSTANTS = {
    "success": "NVML_SUCCESS",
    "insufficient_size": "NVML_ERROR_INSUFFICIENT_SIZE",
    "uncorrected_errors": "NVML_MEMORY_ERROR_TYPE_UNCORRECTED",
    "since_driver_load": "NVML_VOLATILE_ECC",
    "nvlink_switch": "NVML_NVLINK_DEVICE_TYPE_SWITCH",
    "most_nvlinks": "NVML_NVLINK_MAX_LINKS",
    "sm_clock": "NVML_CLOCK_SM",
    "memory_clock": "NVML_CLOCK_MEM",
    "core_temperature": "NVML_TEMPERATURE_GPU",
    "unknown_performance_state": "NVML_PSTATE_UNKNOWN",
    "idle": "nvmlClocksEventReasonGpuIdle",
    "clock_setting": "nvmlClocksEventReasonApplicationsClocksSetting",
    "power_cap": "nvmlClocksEventReasonSwPowerCap",
    "hardware_slowdown": "nvmlClocksThrottleReasonHwSlowdown",
    "sync_boost": "nvmlClocksEventReasonSyncBoost",
    "software_thermal": "nvmlClocksEventReasonSwThermalSlowdown",
    "hardware_thermal": "nvmlClocksThrottleReasonHwThermalSlowdown",
    "power_brake": "nvmlClocksThrottleReasonHwPowerBrakeSlowdown",
    "display_setting": "nvmlClocksEventReasonDisplayClockSetting",
}

# Their enumerations stand for their underlying types.
PREAMBLE = """
#include <nvml.h>
#include <fullrate/gpu/detail/nvml_api.hpp>
#include <cstddef>
#include <type_traits>
namespace ours = fullrate::gpu::detail::nvml;
template <class T, bool = std::is_enum_v<T>> struct plain { using type = T; };
template <class T> struct plain<T, true> { using type = std::underlying_type_t<T>; };
template <class T> struct plain<T*, false> { using type = typename plain<T>::type*; };
template <> struct plain<nvmlDevice_t, false> { using type = ours::handle; };
template <> struct plain<nvmlProcessInfo_t*, false> { using type = void*; };
template <> struct plain<nvmlPciInfo_t, false> { using type = ours::pci_info; };
static_assert(sizeof(nvmlPciInfo_t) == sizeof(ours::pci_info));
static_assert(offsetof(nvmlPciInfo_t, busId) == offsetof(ours::pci_info, address));
template <class R, class... A> struct plain<R (*)(A...), false> {
  using type = typename plain<R>::type (*)(typename plain<A>::type...);
};
"""


def main(compiler):
    tools = subprocess.run([HERE / "cuda-tools"], stdout=subprocess.PIPE, text=True)
    if tools.returncode:
        return tools.returncode
    header = next(pathlib.Path(tools.stdout.strip()).glob("targets/*/include/nvml.h"))

    functions = re.findall(r'bind\(api\.(\w+), "(\w+)"\)', OURS)
    constants = re.findall(r"inline constexpr [\w ]+ (\w+) =", OURS)
    assert {member for member, _ in functions} == set(re.findall(r" (\w+) = nullptr;", OURS))
    checks = [
        f"std::is_same_v<decltype(ours::functions::{member}), plain<decltype(&{symbol})>::type>"
        for member, symbol in functions
    ] + [f"ours::{name} == {CONSTANTS[name]}" for name in constants]
    source = PREAMBLE + "".join(f'static_assert({check}, "{check}");\n' for check in checks)

    print(f"checking {len(functions)} functions and {len(constants)} constants against {header}")
    command = [compiler, "-std=c++17", "-fsyntax-only", "-w", f"-I{INCLUDE}", f"-I{header.parent}"]
    return subprocess.run(command + ["-xc++", "-"], input=source, text=True).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
