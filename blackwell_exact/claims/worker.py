"""A process that judges claims, and that may die without harming the audit.

A pool would lose all its work in progress with any one worker, and cannot stop a claim that is deep
in a solver. This worker reports after every claim, so its death names the claim at fault.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from time import perf_counter
from typing import IO, cast

from blackwell_exact.claims.judge import judge_all, outcome_of, unproved
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.claims.reader import Claim, ClaimFile

# The parent's import path comes first, so that the same package loads, and none from the folder.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


class Worker:
    def __init__(self, time_limit: float | None, threads: int) -> None:
        self.time_limit, self.threads, self.closed = time_limit, threads, False
        self.process = self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        settings = dict.fromkeys(_THREAD_SETTINGS, str(self.threads)) | dict(os.environ)
        command = [sys.executable, "-P", "-c", _START, *sys.path]
        return subprocess.Popen(command, stdin=-1, stdout=-1, env=settings)

    def judge(self, file: ClaimFile) -> Iterator[Outcome]:
        """An outcome for each claim in turn, until the worker is closed."""
        done = 0
        while done < len(file.claims) and not self.closed:
            requests, replies = cast(
                tuple[IO[bytes], ...], (self.process.stdin, self.process.stdout)
            )
            start = perf_counter()
            try:
                pickle.dump((file._replace(claims=file.claims[done:]), self.time_limit), requests)
                requests.flush()
                for claim in file.claims[done:]:
                    judgement, seconds = pickle.load(replies)
                    yield outcome_of(claim, judgement, seconds)
                    done, start = done + 1, perf_counter()
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                status = self._end()
                if self.closed or status == -signal.SIGINT:
                    self.closed = True
                    return
                yield self._lost(file.claims[done], status, perf_counter() - start)
                done, self.process = done + 1, self._start()

    def _lost(self, claim: Claim, status: int, seconds: float) -> Outcome:
        if self.time_limit and status == -signal.SIGALRM:
            message = f"Stopped at the time limit of {self.time_limit:g} s."
            return outcome_of(claim, unproved("open", message, "out of time"), seconds)
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        message = f"the process judging this claim died ({cause}); it may have run out of memory"
        return outcome_of(claim, unproved("error", message), seconds)

    def _end(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0 if self.closed else 5)  # its own exit status says why it stopped
        self.process.kill()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()
        return self.process.wait()

    def close(self) -> None:
        self.closed = True
        self._end()


def serve() -> None:
    """Judge each file that arrives on standard input, until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a solver that prints must not corrupt the replies
    with suppress(EOFError, BrokenPipeError):
        while True:
            file, time_limit = pickle.load(sys.stdin.buffer)
            outcomes = judge_all(file, time_limit)
            for _ in file.claims:
                if time_limit:  # with no handler, the alarm ends the process wherever it is
                    signal.setitimer(signal.ITIMER_REAL, time_limit)
                outcome = next(outcomes)
                judgement = outcome.verdict, outcome.scope, outcome.remarks, outcome.packed()
                if time_limit:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                replies.write(pickle.dumps((judgement, outcome.seconds)))
                replies.flush()
    os._exit(0)
