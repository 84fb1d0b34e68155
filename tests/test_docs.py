"""Every example in the manual runs, page by page, in an empty folder.

A `pycon` block is a doctest, a `python` block is run, and so is each `$ boardlearn` line of a `console`
block. A block whose fence says `title="name"` is written to that file. One that says `untested` needs
more time or software than the tests have.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def name(page):
    return page.name


def prose(page):
    """A page without its code, in which a comment would pass for a heading."""
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """What GitHub calls each heading: its words in lower case, with hyphens for spaces and no punctuation."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_examples_run(page, cli, monkeypatch):
    names = {}
    monkeypatch.syspath_prepend(Path.cwd())  # as for a script that is saved beside the page's files
    for language, flags, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title := re.search(r'title="(.+)"', flags):
            Path(title[1]).write_text(text, encoding="utf-8")
        elif "untested" in flags:
            continue
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "pycon":
            test, failures = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            runner.run(test, out=failures.append, clear_globs=False)
            assert not failures, "".join(failures)
            names = test.globs
        elif language == "console":
            for command in re.findall(r"^\$ boardlearn (.*)", text, re.MULTILINE):
                cli.output(*shlex.split(command, comments=True))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    astray = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            astray.append(link)
    assert astray == []
