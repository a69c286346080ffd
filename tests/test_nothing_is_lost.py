"""No command writes over what it reads, and a failing output costs no other."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import blackwell_exact as bx

NOTE = "# A note\n\n```claims\nclaims:\n  - {id: one, check: 1 < 2}\n```\n"
FILES = {
    "P.csv": "1,0\n0,1\n",
    "mine.py": "def decide(P, Q): ...\n",
    "before.json": '{"format": "blackwell-exact-audit", "version": 1, "claims": []}',
    "out/relation.json": "[[1, 0], [0, 1]]",
    "notes/note.md": NOTE,
    "notes/prose.md": "No claims here.\n",
    "notes/T.csv": "1,0\n0,1\n",
    "notes/one.json": "[[1, 0], [0, 1]]",
    "notes/plain.yaml": 'claims:\n  - id: plain\n    check: len(table("T.csv")) == 2\n',
    "notes/U.csv": "1,0\n0,1\n",
    "notes/roundabout.yaml": (
        'claims:\n  - id: roundabout\n    check: all(len(table(name)) == 2 for name in ["U.csv"])\n'
    ),
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "link.md").symlink_to("notes/note.md")
    (tmp_path / "twin.md").hardlink_to(tmp_path / "notes/note.md")
    np.save(tmp_path / "X.npy", np.eye(3))
    (tmp_path / "X.png").symlink_to("X.npy")
    return contents(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "audit notes/note.md --markdown notes/note.md",
        "audit notes/note.md --html link.md",
        "audit link.md --junit twin.md",
        "audit notes --markdown notes/prose.md",
        "audit notes --select one --html notes/T.csv",
        "audit notes --jobs 1 --html notes/U.csv",
        "audit notes --jobs 2 --html notes/U.csv",
        "audit notes --since before.json --html before.json",
        "order P.csv notes/T.csv:counts --certificate notes/../notes/T.csv",
        "similarity X.npy X.npy --plot X.png",
        "generate --function mine:decide --output mine.py",
    ],
)
def test_an_input_is_refused_as_an_output_before_any_report(blackwell, tmp_path, files, command):
    done = blackwell(*command.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert "is one of the files that this command reads" in done.stderr
    assert contents(tmp_path) == files


@pytest.mark.parametrize(
    "command",
    ["compare out/relation.json P.csv --certificates out", "audit notes --certificates notes"],
)
def test_an_input_in_a_folder_of_outputs_is_kept(blackwell, tmp_path, files, command):
    done = blackwell(*command.split())
    assert done.returncode == 2 and ".json" in done.stderr
    assert contents(tmp_path).items() >= files.items()


def test_two_outputs_do_not_share_a_file(blackwell, files):
    done = blackwell("audit", "notes", "--html", "a", "--junit", "./a")
    assert done.returncode == 2 and "same file" in done.stderr


def test_our_own_output_is_replaced_until_it_holds_claims(blackwell, tmp_path):
    (tmp_path / "note.md").write_text(NOTE)
    command = "audit", ".", "--markdown", "r.md", "--certificates", "."
    report = tmp_path / "r.md"
    assert blackwell(*command).returncode == 0
    report.chmod(0o600)
    assert blackwell(*command).returncode == 0
    assert report.stat().st_mode & 0o777 == 0o600
    report.write_text(report.read_text() + NOTE)
    assert "r.md is one of the files" in blackwell(*command).stderr
    assert len(bx.audit(tmp_path)) == 2


def run_into(stream, folder, *arguments):
    command = [sys.executable, "-m", "blackwell_exact", *arguments]
    return subprocess.run(command, cwd=folder, stdout=stream, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_changes_neither_the_files_nor_the_status(tmp_path, files):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        done = run_into(closed, tmp_path, "audit", "notes", "--junit", "a.xml")
    assert (done.returncode, done.stderr) == (0, "")
    assert 'tests="3"' in (tmp_path / "a.xml").read_text()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
@pytest.mark.parametrize("command", ["audit notes --junit a.xml", "generate --count 1", "--help"])
def test_a_full_device_is_an_error_that_spares_the_files(tmp_path, files, command):
    with open("/dev/full", "w") as full:
        done = run_into(full, tmp_path, *command.split())
    message = "error: cannot write to standard output: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, message)
    assert (tmp_path / "a.xml").exists() == ("a.xml" in command)


def test_an_output_that_fails_costs_no_other(blackwell, tmp_path, files):
    done = blackwell("audit", "notes", "--junit", "out", "--markdown", "a.md", "--html", "a.html")
    assert done.returncode == 2 and "cannot write out" in done.stderr and "3 proved" in done.stdout
    assert (tmp_path / "a.md").exists() and (tmp_path / "a.html").exists()


def test_compiled_code_loads_and_runs_where_no_cache_can_be_written(tmp_path):
    """A plain file stands wherever a cache's folder would go, which stops the superuser too."""
    package, ignored = tmp_path / "blackwell_exact", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(bx.__file__).parent, package, ignore=ignored)
    (package / "loop.py").write_text("from blackwell_exact.jit import jit\nf = jit()(lambda: 7)\n")
    modules = []
    for file in package.rglob("*.py"):
        (file.parent / "__pycache__").touch()
        if "jit(" in file.read_text():
            modules.append(".".join(file.relative_to(tmp_path).with_suffix("").parts))
    script = f"import {', '.join(modules)}; print(blackwell_exact.loop.f())"
    nowhere = str(package / "__pycache__" / "home")
    settings = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings) == b"7\n"
    assert len(modules) > 2 and not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("key", ["Claims", "CLAIMS", "calims", "claimes", "Claim"])
@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_misspelt_key_in_a_folder_is_named(tmp_path, key, suffix):
    data = json.dumps({key: [{"id": "a", "holds": "1 < 2"}]})
    (tmp_path / f"a.{suffix}").write_text(data if suffix == "json" else f"{key}:\n  - id: a\n")
    (tmp_path / "other.yaml").write_text("aims: [high]\nclass: first\n")
    result = bx.audit(tmp_path)
    (outcome,) = result
    assert outcome.verdict == "error" and key in outcome.explanation[0]
    assert result.skipped == [str(tmp_path / "other.yaml")]


def test_quarto_and_r_notes_are_read(tmp_path):
    for name in ("a.qmd", "b.Rmd"):
        (tmp_path / name).write_text(NOTE)
    assert [outcome.verdict for outcome in bx.audit(tmp_path, tmp_path / "b.Rmd")] == ["proved"] * 2
    assert bx.audit(tmp_path / "a.qmd")
