"""The examples in the README, the manual and the docstrings run."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tokenmill

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(examples(page)), encoding="utf-8")
    result = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstring_examples():
    runner, parser = doctest.DocTestRunner(), doctest.DocTestParser()
    public = [getattr(tokenmill, name) for name in tokenmill.__all__]
    methods = [getattr(tokenmill.Tokenizer, name) for name in dir(tokenmill.Tokenizer) if name[0] != "_"]
    for item in [*public, *methods]:
        names = {**{name: getattr(tokenmill, name) for name in tokenmill.__all__}, "tokenmill": tokenmill}
        runner.run(parser.get_doctest(item.__doc__ or "", names, repr(item), None, None))
    assert runner.tries
    assert not runner.failures
