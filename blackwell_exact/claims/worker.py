"""A process that judges claims, and that may die without harming the audit.

A pool would lose all its work in progress with any one worker, and cannot stop a claim that is deep
in a solver. This worker logs each verdict to a file, so its death names the claim at fault.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from tempfile import TemporaryFile
from time import perf_counter
from typing import IO, Any, cast

from blackwell_exact.claims.judge import judge_all, outcome_of, rare_collections, unproved
from blackwell_exact.claims.outcome import Backing, Outcome
from blackwell_exact.claims.reader import Claim, ClaimFile
from blackwell_exact.errors import InputError
from blackwell_exact.language.run import Access, meaning_of
from blackwell_exact.language.scope import Definitions

_QUICK = 0.005  # seconds; few ask how so quick a proof went, so it is redone if someone does
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
# Ctrl-C ends the worker silently, and it imports from the same places as its parent.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); sys.path[:] = sys.argv[2:]; "
    f"from {__name__} import serve; serve(int(sys.argv[1]))"
)


class Worker:
    """Its process starts when there is first work for it, and again after each death."""

    def __init__(self, time_limit: float | None, threads: int) -> None:
        self.time_limit, self.threads, self.stopped = time_limit, threads, False
        self.log = TemporaryFile(buffering=0)  # noqa: SIM115  (it lives as long as the worker)
        self.process: subprocess.Popen[bytes] | None = None

    def judge(self, file: ClaimFile) -> Iterator[Outcome]:
        """An outcome for each claim in turn, unless the worker is stopped first."""
        while file.claims and not self.stopped:
            start = perf_counter()
            status = self._request(file)
            outcomes = [_outcome(file, *pair) for pair in zip(file.claims, self._logged())]
            yield from outcomes
            file = file._replace(claims=file.claims[len(outcomes) :])
            self.stopped = self.stopped or status == -signal.SIGINT
            if status is not None and file.claims and not self.stopped:
                seconds = perf_counter() - start - sum(each.seconds for each in outcomes)
                yield self._lost(file.claims.pop(0), status, seconds)

    def _start(self) -> subprocess.Popen[bytes]:
        settings = dict.fromkeys(_THREAD_SETTINGS, str(self.threads)) | dict(os.environ)
        log, pipe = self.log.fileno(), subprocess.PIPE
        command = [sys.executable, "-P", "-c", _START, str(log), *sys.path]
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, pass_fds=[log], env=settings)

    def _request(self, file: ClaimFile) -> int | None:
        """Wait until the claims are judged. If the process dies first, return its exit status."""
        self.log.seek(0)
        self.log.truncate()
        self.process = self.process or self._start()
        requests, replies = cast(list[IO[bytes]], [self.process.stdin, self.process.stdout])
        try:
            if not self.stopped:
                requests.write(pickle.dumps((file, self.time_limit)))
                requests.flush()
                if replies.read(1):
                    return None
        except BrokenPipeError:
            pass
        except KeyboardInterrupt:  # what it has logged is still wanted
            self.stop()
        return self._reap()

    def _logged(self) -> Iterator[Any]:
        self.log.seek(0)
        entries = BytesIO(self.log.read())
        with suppress(EOFError, pickle.UnpicklingError):  # the last entry may be cut short
            while True:
                yield pickle.load(entries)

    def _lost(self, claim: Claim, status: int, seconds: float) -> Outcome:
        if self.time_limit and status == -signal.SIGALRM:
            message = f"Stopped at the time limit of {self.time_limit:g} s."
            return outcome_of(claim, unproved("open", message, "out of time"), seconds)
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        message = f"the process judging this claim died ({cause}); it may have run out of memory"
        return outcome_of(claim, unproved("error", message), seconds)

    def _reap(self) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        process.communicate()  # closes the pipes, and waits
        return process.returncode

    def stop(self) -> None:
        """From any thread. `judge` then ends, with the outcomes so far."""
        self.stopped = True
        if process := self.process:
            process.kill()

    def close(self) -> None:
        self.stop()
        self._reap()
        self.log.close()


def _outcome(file: ClaimFile, claim: Claim, entry: Any) -> Outcome:
    verdict, scope, remarks, packed, seconds = entry
    backing = (
        partial(pickle.loads, packed)
        if packed
        else partial(_proved_again, file.access, file.sections, claim)
    )
    return outcome_of(claim, (verdict, scope, remarks, backing), seconds)


def _proved_again(access: Access, sections: list[Definitions], claim: Claim) -> Backing:
    (outcome,) = judge_all(ClaimFile(access, sections, [claim]))
    if outcome.verdict != "proved":
        raise InputError(f"the data of the claim {claim.id!r} changed during the audit")
    return outcome.backed_by


def serve(log: int) -> None:
    """Judge each request on standard input, and answer with one byte when it is done."""
    replies = os.dup(1)
    os.dup2(2, 1)  # a solver that prints must not pass for an answer
    meaning_of("risk")  # the common words are loaded now, on no claim's time
    with rare_collections(), suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            file, time_limit = pickle.load(sys.stdin.buffer)
            outcomes = judge_all(file, time_limit)
            for _ in file.claims:
                # With no handler, the alarm ends the process wherever it is.
                if time_limit:
                    signal.setitimer(signal.ITIMER_REAL, time_limit)
                found = next(outcomes)
                if time_limit:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                routine = found.verdict == found.expected == "proved" and found.seconds < _QUICK
                packed = b"" if routine else found.packed()
                entry = found.verdict, found.scope, found.remarks, packed, found.seconds
                os.write(log, pickle.dumps(entry))
            os.write(replies, b".")
    os._exit(0)
