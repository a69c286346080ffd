"""Worker processes and Dask: order, time limits, crashes, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pytest

import blackwell_exact as bx
from blackwell_exact.budget import stopped_after
from blackwell_exact.claims import batch
from blackwell_exact.errors import Undecided
from blackwell_exact.language.run import WORDS
from tests.claims.judging import explained


def write(folder, checks):
    claims = [{"id": f"c{n}", "check": check} for n, check in enumerate(checks)]
    (folder / "claims.json").write_text(json.dumps({"claims": claims}))
    return folder


def quick(count):
    return [f"dominates(bsc(1/4), bsc({n % 8}/8))" for n in range(count)]


@pytest.fixture
def misbehaving(tmp_path_factory, monkeypatch):
    """Processes started from now on know three more words. Two note their process in this file.

    `jam()` stays in compiled code, where no other thread can run.
    """
    hung = tmp_path_factory.mktemp("site") / "hung"
    hung.with_name("sitecustomize.py").write_text(
        "import os, pathlib, time\n"
        "from blackwell_exact.language.run import WORDS\n"
        f"note = lambda: pathlib.Path({str(hung)!r}).write_text(str(os.getpid()))\n"
        "WORDS['crash'] = lambda: os.kill(os.getpid(), 9)\n"
        "WORDS['hang'] = lambda: [note(), time.sleep(100)]\n"
        "WORDS['jam'] = lambda: [note(), sum(range(10**10))]\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(hung.parent), prepend=os.pathsep)
    return hung


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def hung_process(note):
    until(lambda: note.exists() and note.read_text())
    return psutil.Process(int(note.read_text()))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def auditing(folder, *options):
    """The command, which heeds Ctrl-C even if these tests run as a background job."""
    start = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "import blackwell_exact.__main__"
    )
    command = [sys.executable, "-c", start, "audit", folder, "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        yield cluster


def spin():
    while True:
        with suppress(Exception):  # as a search may, to go on to its next instance
            sum(range(1000))


def summary(result):
    return [(x.id, x.verdict, x.scope, x.explanation, x.certificate) for x in result]


def test_workers_give_the_same_outcomes_in_the_same_order(tmp_path, monkeypatch):
    write(tmp_path, [*quick(120), "typo", "sqrt(2) < 1"])
    expected, counts = summary(bx.audit(tmp_path, jobs=1)), []
    assert summary(bx.audit(tmp_path, jobs=2, progress=lambda *x: counts.append(x))) == expected
    assert max(counts) == ("judging claims", 122, 122)
    monkeypatch.setattr(batch, "_ALONE", 0)  # by default, a slow audit moves to workers midway
    assert summary(bx.audit(tmp_path)) == expected


def test_a_crash_or_a_time_limit_costs_one_claim(tmp_path, misbehaving):
    write(tmp_path, [*["1 < 2"] * 30, "crash()", "1 < 2", "jam()", *["1 < 2"] * 30])
    result = bx.audit(tmp_path, jobs=2, time_limit=1)
    verdicts = [*["proved"] * 30, "error", "proved", "open", *["proved"] * 30]
    assert [outcome.verdict for outcome in result] == verdicts
    assert "died (signal 9" in explained(result["c30"])
    assert "time limit of 1 s" in explained(result["c32"])
    result.outcomes.pop(30)
    assert result.exit_status == 3


def test_the_default_limit_stops_a_claim_in_the_calling_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "TIME_LIMIT", 0.5)
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setitem(WORDS, "spin", spin)
    write(tmp_path, ["1 < 2", "spin()", "2 < 3"])
    with ThreadPoolExecutor() as another_thread:
        result = another_thread.submit(bx.audit, tmp_path, jobs=1).result()
    assert [outcome.verdict for outcome in result] == ["proved", "open", "proved"]
    assert "0.5 s; allow more with --time-limit" in explained(result["c1"])
    text = (tmp_path / "claims.json").read_text()
    assert bx.audit_text(text, time_limit=0.5)["c1"].scope == "out of time"


def test_a_limit_of_0_lifts_the_default(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "TIME_LIMIT", 0.01)
    monkeypatch.setitem(WORDS, "nap", lambda: time.sleep(0.5) or 1)
    write(tmp_path, ["nap() == 1"])
    assert bx.audit(tmp_path, jobs=1).exit_status == 3
    assert bx.audit(tmp_path, jobs=1, time_limit=0)


def test_a_limit_outlasts_code_that_swallows_it_and_lets_ctrl_c_through():
    with pytest.raises(Undecided), stopped_after(0.01):
        with suppress(BaseException):  # as a finalizer does
            spin()
        spin()
    with pytest.raises(KeyboardInterrupt), stopped_after(100):
        raise KeyboardInterrupt


def test_a_bare_script_gets_workers_without_posix_calls_or_room_on_disk(tmp_path):
    write(tmp_path, quick(50))
    (tmp_path / "sitecustomize.py").write_text(
        "import resource, signal\n"
        "del signal.SIGALRM, signal.setitimer, signal.alarm\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "print('as some installations do', flush=True)\n"
    )
    (tmp_path / "script.py").write_text(
        "import blackwell_exact as bx\nprint(bx.audit('.', jobs=2, time_limit=60).summary())\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    said = subprocess.check_output(
        [sys.executable, "script.py"], cwd=tmp_path, env=environment, text=True, timeout=100
    )
    assert said.splitlines()[1:] == [bx.audit(tmp_path).summary()]


def test_a_worker_that_cannot_start_is_an_error_of_each_claim(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    result = bx.audit(write(tmp_path, quick(3)), jobs=2)
    assert ["No such file" in explained(outcome) for outcome in result] == [True] * 3


@pytest.mark.parametrize("options", [["-j1"], ["-j1", "--time-limit", "600"]])
def test_ctrl_c_keeps_the_results_so_far(tmp_path, misbehaving, options):
    with auditing(write(tmp_path, [*["1 < 2"] * 40, "hang()", "1 < 2"]), *options) as process:
        judging = hung_process(misbehaving)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        report = json.loads(process.stdout.read())
        assert process.wait() == 130 and has_ended(judging)
    assert report["interrupted"] and report["counts"] == {"proved": 40}


@pytest.mark.parametrize(("word", "how"), [("hang()", signal.SIGKILL), ("jam()", signal.SIGTERM)])
def test_no_worker_outlives_its_audit(tmp_path, misbehaving, word, how):
    with auditing(write(tmp_path, [word]), "-j2") as process:
        worker = hung_process(misbehaving)
        process.send_signal(how)
        assert process.wait() == -how
    until(lambda: has_ended(worker))


def test_a_dask_cluster_gives_the_same_audit_and_survives_a_crash(tmp_path, misbehaving, cluster):
    expected = summary(bx.audit(write(tmp_path, quick(12)), jobs=1))
    result = bx.audit(write(tmp_path, [*quick(12), "crash()"]), scheduler=cluster.scheduler_address)
    assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 1
    assert result.outcomes.pop().verdict == "error"
    assert summary(result) == expected


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_audit_stops_its_dask_tasks(tmp_path, misbehaving, cluster, how):
    with auditing(write(tmp_path, ["hang()"]), "--scheduler", cluster.scheduler_address) as process:
        judging = hung_process(misbehaving)
        process.send_signal(how)
        until(lambda: has_ended(judging))
        assert process.wait() in (130, -how)


def test_a_table_read_on_a_cluster_is_not_written_over(tmp_path, cluster, blackwell):
    (write(tmp_path, ['all(len(table(x)) == 2 for x in ["P.csv"])']) / "P.csv").write_text("1\n1\n")
    done = blackwell("audit", ".", "--scheduler", cluster.scheduler_address, "--html", "P.csv")
    assert done.returncode == 2 and (tmp_path / "P.csv").read_text() == "1\n1\n"


def test_a_cluster_with_no_worker_is_reported(tmp_path, cluster, monkeypatch):
    monkeypatch.setattr(batch, "PATIENCE", 1.5)
    cluster.scale(0)
    until(lambda: not cluster.scheduler.workers)
    steps, address = set(), cluster.scheduler_address
    (outcome,) = bx.audit(
        write(tmp_path, quick(1)), scheduler=address, progress=lambda step, *_: steps.add(step)
    )
    assert outcome.verdict == "error" and f"dask worker {address}" in explained(outcome)
    assert "waiting for a Dask worker" in steps


@pytest.mark.parametrize("options", [{"jobs": 0}, {"time_limit": -1}, {"time_limit": float("nan")}])
def test_senseless_options_are_refused(tmp_path, options):
    with pytest.raises(bx.InputError):
        bx.audit(write(tmp_path, quick(1)), **options)
