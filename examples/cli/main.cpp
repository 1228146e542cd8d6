#include "command.hpp"

int main(int argc, char** argv) {
  return cli::run("fullrate", "How fast data moves, how fast it should, and why the two differ.",
                  "fullrate check", argc, argv, cli::add_registered);
}
