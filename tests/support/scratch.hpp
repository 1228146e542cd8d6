#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include <doctest/doctest.h>

#include <fullrate/core/error.hpp>

namespace support {

/// A temporary folder, removed with everything in it.
class scratch {
 public:
  scratch() : path_{(std::filesystem::temp_directory_path() / "fullrate-XXXXXX").string()} {
    REQUIRE(::mkdtemp(path_.data()) != nullptr);
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  /// `name` starts with a slash. Returns the file's whole path.
  std::string write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path{path_ + name}.parent_path());
    std::ofstream{path_ + name} << text;
    return path_ + name;
  }

 private:
  std::string path_;
};

/// The message of the `fullrate::error` that `action` throws; empty if it throws none.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const fullrate::error& failure) {
    return failure.what();
  }
  return {};
}

/// Equals any text that contains `part`.
struct containing {
  std::string part;

  friend bool operator==(const std::string& text, const containing& wanted) {
    return text.find(wanted.part) != std::string::npos;
  }
  friend bool operator!=(const std::string& text, const containing& wanted) {
    return !(text == wanted);
  }
  friend std::ostream& operator<<(std::ostream& out, const containing& wanted) {
    return out << "..." << wanted.part << "...";
  }
};

}  // namespace support

#define ERROR_OF(...) support::error_of([&] { static_cast<void>(__VA_ARGS__); })
