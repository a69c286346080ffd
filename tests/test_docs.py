"""Every example in the manual runs, page by page, in a folder that has a copy of cases/."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import blackwell_exact as bx

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A command, what it prints, and its exit status where the page shows one.
COMMAND = re.compile(r"^\$ blackwell (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+))?", re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch, blackwell):
    shutil.copytree(ROOT / "cases", tmp_path / "cases")
    copy = shutil.copy(page, tmp_path)
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {}
    fences = [token for token in MarkdownIt().parse(text) if token.type == "fence"]
    for fence in fences:
        if fence.info == "python":
            exec(compile("\n" * fence.map[0] + "\n" + fence.content, page, "exec"), namespace)
        if named := re.search(r'title="(.+)"', fence.info):
            Path(named[1]).write_text(fence.content, encoding="utf-8")
        if fence.info == "console":
            for command, shown, status in COMMAND.findall(fence.content):
                done = blackwell(*shlex.split(command, comments=True))
                assert done.returncode == int(status or 0), command + done.stdout + done.stderr
                printed = " ".join(done.stdout.split())
                for part in shown.split("..."):
                    assert " ".join(part.split()) in printed, command
    if any(fence.info == "claims" for fence in fences):
        assert bx.audit(copy, jobs=1).exit_status == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_runs_the_readmes_test_command():
    command = re.search(r"^python3 .*pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.M)[0]
    assert command in (ROOT / ".ci/run").read_text()


def test_every_public_name_loads():
    for package in (bx, bx.decoding, bx.neural):
        assert all(getattr(package, name) is not None for name in dir(package))
