#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <fullrate/facts/port_rate.hpp>
#include <fullrate/facts/sysfs/pci.hpp>

namespace fullrate::detail {

/// Soft-RoCE and Soft-iWARP devices can take any name, but describe themselves.
inline bool is_software_adapter(const std::string& folder) {
  const std::string description = read_attribute(folder + "/node_desc").value_or("");
  return description == "rxe" || starts_with(description, "Software iWARP") ||
         read_attribute(folder + "/parent").has_value();
}

inline void read_port(const std::string& folder, port_facts& port) {
  const auto text = [&](const char* name) { return read_attribute(folder + name).value_or(""); };
  port.state = port_state_in(text("/state"));
  port.link_up = link_up_in(text("/phys_state"));
  port.layer = link_layer_in(text("/link_layer"));
  port.guid = guid_in(text("/gids/0"));
  if (port.layer == link_layer::infiniband) port.sm_lid = read_hex(folder + "/sm_lid");
  read_port_rate(text("/rate"), port);
  port.errors = read_port_errors(folder);
}

inline std::vector<port_facts> read_ports(const std::string& root, pci_reader& pci) {
  const std::string base = root + "/class/infiniband/";
  std::vector<std::string> names = folder_entries(base);
  std::sort(names.begin(), names.end(), natural_less);
  std::vector<port_facts> ports;
  for (const std::string& name : names) {
    const std::string folder = base + name;
    port_facts adapter;
    adapter.model = read_text(folder + "/hca_type");
    adapter.firmware = read_text(folder + "/fw_ver");
    adapter.software = is_software_adapter(folder);
    if (adapter.software == false) {
      auto route = pci.read(folder + "/device", true);
      if (!route) route = pci.read(folder + "/device/..", true);  // a sub-function
      if (route) adapter.pci = *route;
    }
    for (const std::string& port_folder : numbered_entries(folder + "/ports", "")) {
      port_facts& port = ports.emplace_back(adapter);
      port.id.append(name).append(":").append(last_component(port_folder));
      read_port(port_folder, port);
    }
  }
  return ports;
}

}  // namespace fullrate::detail
