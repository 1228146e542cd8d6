#pragma once

#include <sstream>

namespace cli {

/// MPI, for the life of the program. Only rank 0 is heard.
class launch {
 public:
  launch(int& argc, char**& argv);

  bool leads() const { return rank_ == 0; }

  /// Throws if the job was started by the launcher of another MPI, which leaves each rank alone.
  void require_own_launcher() const;

  /// Whether every rank is ready. Every rank must call it.
  bool all_ready(bool ready) const;

  /// Ends MPI, even if a rank hangs, and returns rank 0's exit status.
  int finish(int status);

 private:
  int rank_ = 0;
  int size_ = 1;
  std::stringbuf unheard_;
  std::streambuf* out_ = nullptr;
  std::streambuf* errors_ = nullptr;
};

}  // namespace cli
