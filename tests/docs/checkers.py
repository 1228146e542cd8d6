"""Shows that the manual's checks can fail."""
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest


def check(script, readme, *flags):
    with tempfile.TemporaryDirectory() as root:
        pathlib.Path(root, "README.md").write_text(readme)
        done = subprocess.run([sys.executable, "-B", pathlib.Path(__file__).with_name(script),
                               root, *flags], capture_output=True, text=True)
        return done.returncode, done.stdout.replace(root + "/", "")


def samples(*blocks):
    return check("samples.py", "".join(f"```cpp\n{code}\n```\n" for code in blocks),
                 "--compiler", os.environ.get("CXX", "c++"))


class Checkers(unittest.TestCase):
    def test_a_sample_cannot_lean_on_its_neighbour(self):
        status, said = samples("int one() { return 1; }", "int main() { return one(); }")
        self.assertEqual(status, 1)
        self.assertIn("README.md:4: this sample does not compile", said)
        self.assertIn("1 failed", said)

    def test_code_that_cannot_stand_in_a_namespace_passes(self):
        self.assertEqual(samples("int one(); int two() { return ::one(); }", "int main() {}")[0], 0)

    def test_a_sample_that_needs_an_absent_component_is_named(self):
        status, said = samples("#include <fullrate/mpi.hpp>", "int main() {}")
        self.assertEqual(status, 0)
        self.assertIn("README.md:1: skipped for want of mpi", said)

    def test_missing_files_and_headings_are_found(self):
        status, said = check("links.py", "# The `x`, again\n[a](#the-x-again) `f[0](code)`\n"
                                         "[b](gone.md) [c](README.md#gone)\n")
        self.assertEqual(status, 1)
        self.assertIn("README.md:3: gone.md leads nowhere", said)
        self.assertIn("3 links, 2 broken", said)


if __name__ == "__main__":
    unittest.main()
