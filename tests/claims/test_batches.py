"""Worker processes and Dask: order, time limits, crashes and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import blackwell_exact as bx
from blackwell_exact.claims import batch
from tests.claims.judging import explained


def write(folder, checks):
    claims = [{"id": f"c{n}", "check": check} for n, check in enumerate(checks)]
    (folder / "claims.json").write_text(json.dumps({"claims": claims}))
    return folder


def quick(count):
    return [f"dominates(bsc(1/4), bsc({n % 8}/8))" for n in range(count)]


@pytest.fixture
def misbehaving(tmp_path_factory, monkeypatch):
    """Workers started from now on also know the words crash() and hang(), which notes its start."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "sitecustomize.py").write_text(
        "import os, time\n"
        "from blackwell_exact.language.run import WORDS\n"
        "WORDS['crash'] = lambda: os.kill(os.getpid(), 9)\n"
        f"WORDS['hang'] = lambda: [open({str(folder / 'hung')!r}, 'w'), time.sleep(600)]\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return folder / "hung"


def summary(result):
    return [(x.id, x.verdict, x.scope, x.explanation, x.certificate) for x in result]


def test_workers_give_the_same_outcomes_in_the_same_order(tmp_path, monkeypatch):
    write(tmp_path, [*quick(120), "typo", "sqrt(2) < 1"])
    expected, counts = summary(bx.audit(tmp_path, jobs=1)), []
    assert summary(bx.audit(tmp_path, jobs=2, progress=lambda *x: counts.append(x))) == expected
    assert max(counts) == (122, 122)
    monkeypatch.setattr(batch, "_ALONE", 0)  # by default, a slow audit moves to workers midway
    assert summary(bx.audit(tmp_path)) == expected


def test_a_crash_or_a_time_limit_costs_one_claim(tmp_path, misbehaving):
    write(tmp_path, [*["1 < 2"] * 30, "crash()", "1 < 2", "hang()", *["1 < 2"] * 30])
    result = bx.audit(tmp_path, jobs=2, time_limit=1)
    verdicts = [*["proved"] * 30, "error", "proved", "open", *["proved"] * 30]
    assert [outcome.verdict for outcome in result] == verdicts
    assert "died (signal 9)" in explained(result["c30"])
    assert "time limit of 1 s" in explained(result["c32"])
    result.outcomes.pop(30)
    assert result.exit_status == 3


@pytest.mark.parametrize("options", [["-j1"], ["-j1", "--time-limit", "600"]])
def test_ctrl_c_keeps_the_results_so_far(tmp_path, misbehaving, options):
    write(tmp_path, [*["1 < 2"] * 40, "hang()", "1 < 2"])
    command = [sys.executable, "-m", "blackwell_exact", "audit", tmp_path, "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while not misbehaving.exists() and process.poll() is None:
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        report = json.loads(process.stdout.read())
    assert (process.returncode, report["interrupted"], report["counts"]) == (
        130,
        True,
        {"proved": 40},
    )
    assert not any(worker.is_running() for worker in workers)


def test_a_dask_cluster_gives_the_same_audit_and_survives_a_crash(tmp_path, misbehaving):
    from distributed import LocalCluster

    expected = summary(bx.audit(write(tmp_path, quick(12)), jobs=1))
    write(tmp_path, [*quick(12), "crash()"])
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        result = bx.audit(tmp_path, scheduler=cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 1
    assert result.outcomes.pop().verdict == "error"
    assert summary(result) == expected


@pytest.mark.parametrize("options", [{"jobs": 0}, {"time_limit": 0}, {"time_limit": float("nan")}])
def test_senseless_options_are_refused(tmp_path, options):
    with pytest.raises(bx.InputError):
        bx.audit(write(tmp_path, quick(1)), **options)
