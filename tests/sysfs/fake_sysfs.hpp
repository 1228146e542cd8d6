#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

/// A sysfs tree in a temporary folder.
class fake_sysfs {
 public:
  /// The contents of a function's files. An empty one is left out.
  struct function {
    std::string class_code{};
    std::string vendor{};
    std::string speed{};
    std::string width{};
    std::string max_speed{};
    std::string max_width{};
  };

  fake_sysfs() : top_{(std::filesystem::temp_directory_path() / "fullrate-XXXXXX").string()} {
    if (::mkdtemp(top_.data()) == nullptr) throw std::runtime_error{"cannot make " + top_};
    std::filesystem::create_directories(root() + "/bus/pci/devices");
  }
  fake_sysfs(const fake_sysfs&) = delete;
  fake_sysfs& operator=(const fake_sysfs&) = delete;
  ~fake_sysfs() {
    std::error_code ignored;
    std::filesystem::remove_all(top_, ignored);
  }

  std::string root() const { return top_ + "/sys"; }

  void write(const std::string& path, const std::string& text) const {
    std::ofstream{prepare(path)} << text << '\n';
  }
  void link(const std::string& path, const std::string& target) const {
    std::filesystem::create_symlink(root() + "/" + target, prepare(path));
  }

  /// Adds a function below `parent`, a folder that this returned before. Empty is the root complex.
  std::string add(const std::string& parent, const std::string& address,
                  const function& files) const {
    std::string folder = (parent.empty() ? "devices/pci0000:00" : parent) + "/" + address;
    const auto put = [&](const char* name, const std::string& text) {
      if (!text.empty()) write(folder + name, text);
    };
    put("/class", files.class_code);
    put("/vendor", files.vendor);
    put("/current_link_speed", files.speed);
    put("/current_link_width", files.width);
    put("/max_link_speed", files.max_speed);
    put("/max_link_width", files.max_width);
    link("bus/pci/devices/" + address, folder);
    return folder;
  }

  static function gen4(const std::string& class_code, const std::string& vendor,
                       const std::string& width = "16") {
    return {class_code, vendor, "16.0 GT/s PCIe", width, "16.0 GT/s PCIe", "16"};
  }
  static function bridge(const std::string& width = "16") {
    return gen4("0x060400", "0x1022", width);
  }
  static function gpu(const std::string& width = "16") { return gen4("0x030200", "0x10de", width); }

 private:
  std::filesystem::path prepare(const std::string& path) const {
    std::filesystem::path full = root() + "/" + path;
    std::filesystem::create_directories(full.parent_path());
    return full;
  }

  std::string top_;
};
