"""Runs the manual's `console` and `pycon` blocks, a page at a time, in a folder that holds `examples/`."""

import doctest
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if re.search("```(console|pycon)", page.read_text())
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in re.findall(r"^```(console|pycon)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed == 0
            names = test.globs
            continue
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            printed = subprocess.run(
                ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
            )
            assert doctest.OutputChecker().check_output(expected, printed.stdout, doctest.ELLIPSIS), printed
