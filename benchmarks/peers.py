"""Other tools on the same questions, each in a process of its own with a time limit.

A peer's clock runs from its own form of the input to its answer. Imports, converting the matrices
and writing SoPlex's file are not counted against it. It is timed as we are: the least processor
time of a few calls, so that what it loads on a first call is not counted either.
"""

import contextlib
import multiprocessing
import os
import re
import resource
import shutil
import signal
import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cvxpy
import numpy as np
import psutil
from dit.channelorder import is_output_degraded
from qif import refinement
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.timing import best_time, processor_time

EXACT_MODE = ["--readmode=1", "--solvemode=2", "--int:syncmode=1", "-f0", "-o0"]
MEMORY = 8 * 2**30
CALLS, REPEATED = 10, 0.5  # a call is made again, so many times in all, within so many seconds


class Run(NamedTuple):
    seconds: float
    answer: object  # or "cut off", or "failed"


def run(peer, P, Q, limit: float) -> Run:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("fork").Process(
            target=_work, args=(peer, P, Q, folder, sender)
        )
        process.start()
        sender.close()
        try:
            ready = receiver.recv()  # the time spent on the input
            while not receiver.poll(0.1):
                if _spent(process.pid) - ready > limit + REPEATED:
                    return Run(limit, "cut off")
            found = receiver.recv()
            return found if found.seconds <= limit else Run(limit, "cut off")
        except EOFError:
            return Run(limit, "failed")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.join()


def _work(peer, P, Q, folder, sender):
    os.setsid()
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    call = peer(P, Q)
    sender.send(processor_time())
    answers = []
    seconds = best_time(lambda: answers.append(call()), CALLS, REPEATED, processor_time)
    sender.send(Run(seconds, answers[0]))


def _spent(pid: int) -> float:
    with contextlib.suppress(psutil.NoSuchProcess):
        own = psutil.Process(pid)
        return sum(sum(each.cpu_times()[:4]) for each in [own, *own.children()])
    return 0


def _floats(*matrices):
    return [np.array(matrix, float) for matrix in matrices]


def soplex(deficiency: bool):
    program = os.environ.get("SOPLEX") or shutil.which("soplex")
    if not program:
        raise SystemExit("put conda-forge's soplex on the PATH, or name it in $SOPLEX")

    def prepare(P, Q):
        signals = range(len(Q[0]))
        rows = [" + ".join(f"k{x}_{y}" for y in signals) + " = 1" for x in range(len(P[0]))]
        for s, (law, target) in enumerate(zip(P, Q)):
            terms = " + ".join(f"{p} k{x}_?" for x, p in enumerate(law) if p)
            for y in signals:
                made = terms.replace("?", str(y))
                rows.append(made + (f" - e{s}_{y} <= " if deficiency else " = ") + str(target[y]))
            if deficiency:
                rows.append(" + ".join(f"e{s}_{y}" for y in signals) + " - t <= 0")
        # SoPlex reads lines of limited length.
        body = "\n".join(f"c{i}: {row}".replace(" + ", "\n + ") for i, row in enumerate(rows))
        Path("pair.lp").write_text(f"Minimize\nobj: t\nSubject To\n{body}\nEnd\n")

        def call():
            log = subprocess.check_output([program, *EXACT_MODE, "-X", "pair.lp"], text=True)
            status = re.search(r"SoPlex status.*\[(optimal|infeasible)\]", log)[1]
            t = re.search(r"^t\s+(\S+)", log, re.MULTILINE)
            return Fraction(t[1] if t else 0) if deficiency else status == "optimal"

        return call

    return prepare


def qif(number_type):
    def prepare(P, Q):
        A, B = (np.array(matrix, number_type) for matrix in (P, Q))
        return lambda: bool(refinement.refined_by(A, B))

    return prepare


def highs(method: str, deficiency: bool):
    def prepare(P, Q):
        p, q = _floats(P, Q)
        (k, n), m = p.shape, q.shape[1]

        def call():
            made = sparse.kron(p, sparse.eye(m))
            sums = sparse.kron(sparse.eye(n), np.ones((1, m)))
            if not deficiency:
                both, targets = sparse.vstack([made, sums]), np.append(q, np.ones(n))
                found = linprog(np.zeros(n * m), A_eq=both, b_eq=targets, method=method)
                return {0: True, 2: False}[found.status]
            totals = sparse.kron(sparse.eye(k), np.ones((1, m)))
            excess = sparse.bmat(
                [[made, -sparse.eye(k * m), None], [None, totals, -np.ones((k, 1))]]
            )
            sums = sparse.hstack([sums, sparse.csr_array((n, k * m + 1))])
            costs = np.append(np.zeros((n + k) * m), 1)
            bounds = np.append(q, np.zeros(k))
            return float(linprog(costs, excess, bounds, sums, np.ones(n), method=method).fun)

        return call

    return prepare


def modelled(deficiency: bool):
    def prepare(P, Q):
        p, q = _floats(P, Q)

        def call():
            K = cvxpy.Variable((p.shape[1], q.shape[1]), nonneg=True)
            stochastic = cvxpy.sum(K, axis=1) == 1
            if deficiency:
                worst = cvxpy.max(cvxpy.sum(cvxpy.pos(p @ K - q), axis=1))
                return float(cvxpy.Problem(cvxpy.Minimize(worst), [stochastic]).solve())
            problem = cvxpy.Problem(cvxpy.Minimize(0), [stochastic, p @ K == q])
            problem.solve()
            return {"optimal": True, "infeasible": False}[problem.status.split("_")[0]]

        return call

    return prepare


def dit(P, Q):
    p, q = _floats(P, Q)
    return lambda: bool(is_output_degraded(p, q))


def exact_peers(deficiency: bool = False) -> dict:
    return {"SoPlex": soplex(deficiency)} | ({} if deficiency else {"qif exact": qif(object)})


def float_peers(deficiency: bool = False) -> dict:
    solvers = {
        "cvxpy": modelled(deficiency),
        "HiGHS interior": highs("highs-ipm", deficiency),
        "HiGHS simplex": highs("highs-ds", deficiency),
    }
    return solvers | ({} if deficiency else {"qif float": qif(float), "dit": dit})
