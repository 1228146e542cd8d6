"""Reads the manual's pages."""
import re

FENCE = re.compile(r"^(?P<indent> *)```(?P<language>[\w+]*)[^\n]*\n(?P<code>.*?)^(?P=indent)```$",
                   re.M | re.S)


def pages(root):
    return sorted([*root.glob("README.md"), *root.glob("docs/**/*.md")])


def prose(page):
    """The page's text with its code blocks blanked, so that lines keep their numbers."""
    return FENCE.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


def line_of(match):
    return match.string.count("\n", 0, match.start()) + 1
