// fullrate inspect
#include <memory>

#include <fullrate/diagnose/diagnose.hpp>
#include <fullrate/facts/sysfs.hpp>
#include <fullrate/output/tree.hpp>

#include "common.hpp"

namespace {
namespace fr = fullrate;

struct inspect_flags {
  std::optional<std::string> sysfs;
  cli::judging_flags judging;
  cli::output_flags output;
};

int inspect(const inspect_flags& flags) {
  flags.output.validate();
  const fr::facts machine = fr::read_sysfs({flags.sysfs.value_or("/sys")});
  return cli::finish(fr::diagnose(machine, {}, flags.judging.options()), flags.output,
                     fr::to_tree(machine, {cli::use_color()}) + '\n');
}

const cli::registration inspect_command{
    20, [](cli::command& program) {
      const auto flags = std::make_shared<inspect_flags>();
      auto command = program.subcommand(
          "inspect", "Show the devices, their links and what is amiss, without measuring",
          "fullrate inspect");
      command.option("--sysfs", flags->sysfs, "DIR", "Read this folder in place of /sys");
      flags->judging.add_to(command);
      flags->output.add_to(command);
      command.action([flags] { return inspect(*flags); });
    }};

}  // namespace
