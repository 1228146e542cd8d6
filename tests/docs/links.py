"""Usage: links.py ROOT. Checks that each relative link in the manual leads to a file and heading."""
import pathlib
import re
import sys
import urllib.parse

import manual

LINK = re.compile(r"`[^`\n]*`|\]\((?P<inline>[^)\s]+)[^)]*\)|^\[[^\]]+\]: +(?P<listed>\S+)", re.M)


def anchors(page):
    """As GitHub makes them: lower case, punctuation dropped, and repeats numbered."""
    slugs = [re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
             for heading in re.findall(r"^#+ (.+)", manual.prose(page), re.M)]
    return {slug + (f"-{slugs[:i].count(slug)}" if slug in slugs[:i] else "")
            for i, slug in enumerate(slugs)}


def main(root):
    checked = broken = 0
    for page in manual.pages(root):
        for link in LINK.finditer(manual.prose(page)):
            target = link["inline"] or link["listed"]
            if not target or urllib.parse.urlsplit(target).scheme:
                continue
            name, _, anchor = urllib.parse.unquote(target).partition("#")
            file = page.parent / name if name else page
            checked += 1
            if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file)):
                print(f"{page}:{manual.line_of(link)}: {target} leads nowhere")
                broken += 1
    print(f"{checked} links, {broken} broken")
    return 1 if broken or not checked else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
