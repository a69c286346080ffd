"""Judging claims so that one which hangs, or ends its process, costs no other.

The pools of pebble and loky time and lose whole tasks, not claims, and cannot start inside a Dask
worker. So a worker here is a plain process that sends each outcome down a pipe as it is reached.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import attrgetter
from queue import SimpleQueue
from threading import Thread
from time import perf_counter
from typing import Any, cast

from blackwell_exact.budget import Watchdog
from blackwell_exact.claims.judge import (
    Judgement,
    judge_all,
    outcome_of,
    rare_collections,
    unproved,
)
from blackwell_exact.claims.outcome import Backing, Outcome
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.disk import on_reading
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.language.run import meaning_of
from blackwell_exact.language.sentence import Claim

_QUICK = 0.005  # seconds; few ask how so quick a proof went, so it is redone if someone does
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
_JUDGEMENT = attrgetter(*Judgement._fields)
_READY = b"ready to judge\n"
# Ctrl-C is for the parent to act on, and a worker imports from the same places as its parent.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"import gc; gc.disable(); from {__name__} import serve; serve()"
)

Message = tuple[Any, float]  # a judgement, and its seconds


class Judge:
    """Judges in the calling thread. A claim that outlasts the time limit is open."""

    stopped = False

    def __init__(self, time_limit: float, stop: Callable[[], None] | None = None) -> None:
        self.time_limit, self._watchdog = time_limit, Watchdog(time_limit, stop)

    def judge(self, file: ClaimFile) -> Iterator[Outcome]:
        outcomes = None
        for index, claim in enumerate(file.claims):
            start = perf_counter()
            try:
                outcomes = outcomes or self._begin(file._replace(claims=file.claims[index:]))
                with self._watchdog:
                    outcome = next(outcomes)
            except (Undecided, OSError, EOFError, pickle.UnpicklingError) as reason:
                cause, outcomes = self._abandon() or reason, None
                if self.stopped:
                    return
                if isinstance(reason, Undecided):
                    judgement = unproved("open", f"Not settled: {reason}", "out of time")
                else:
                    judgement = unproved("error", f"the process judging this claim died ({cause})")
                outcome = outcome_of(claim, judgement, perf_counter() - start)
            yield outcome

    def close(self) -> None:
        self._abandon()
        self._watchdog.close()

    def _begin(self, file: ClaimFile) -> Iterator[Outcome]:
        return judge_all(file, self.time_limit)

    def _abandon(self) -> str | None:
        return None


class Worker(Judge):
    """Judges in a process, which starts when there is work for it, and again after each death.

    `note` is told each file that the process reads.
    """

    def __init__(self, time_limit: float, threads: int, note: Callable[[str], None]) -> None:
        self._threads, self._note = threads, note
        self._process: Any = None
        super().__init__(time_limit, self._kill)

    def stop(self) -> None:
        """From any thread. `judge` then ends, after the outcomes that were already reached."""
        self.stopped = True
        self._kill()

    def _kill(self) -> None:
        if process := self._process:
            process.kill()

    def _begin(self, file: ClaimFile) -> Iterator[Outcome]:
        if not (self._process or self.stopped):
            settings = dict.fromkeys(_THREAD_SETTINGS, str(self._threads)) | dict(os.environ)
            command, pipe = [sys.executable, "-P", "-c", _START, *sys.path], subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=settings)
            any(line.endswith(_READY) for line in self._process.stdout)  # past what Python printed
        if self.stopped:
            raise EOFError
        pickle.dump((file, self.time_limit), self._process.stdin)
        self._process.stdin.flush()
        return self._received(file)

    def _received(self, file: ClaimFile) -> Iterator[Outcome]:
        for claim in file.claims:
            while isinstance(message := pickle.load(self._process.stdout), str):
                self._note(message)
            yield received(file, claim, message)

    def _abandon(self) -> str | None:
        """End the process, and say how it ended."""
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError), process:  # leaving closes the pipes, and waits
            process.kill()
        status = process.wait()
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        return f"{cause}; it may have run out of memory"


def as_message(outcome: Outcome) -> Message:
    """What its claim does not say already, which is quicker to send than the whole."""
    if getattr(outcome.backing, "func", None) is _proved_again:
        outcome.backing = cast(Backing, None)
    return _JUDGEMENT(outcome), outcome.seconds


def received(file: ClaimFile, claim: Claim, message: Message) -> Outcome:
    outcome = outcome_of(claim, *message)
    outcome.backing = outcome.backing or partial(_proved_again, file, claim)
    return outcome


def _proved_again(file: ClaimFile, claim: Claim) -> Backing:
    (outcome,) = judge_all(file._replace(claims=[claim]))
    if outcome.verdict != "proved":
        raise InputError(f"the data of the claim {outcome.id!r} changed during the audit")
    return outcome.backed_by


def serve() -> None:
    """Judge each request on standard input, until the parent closes it or dies."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):  # a solver that prints must not pass for an answer
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    waiting: SimpleQueue[tuple[ClaimFile, float]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(1)

    def send(message: bytes) -> None:
        with suppress(OSError):  # the parent has gone, which `listen` is about to find
            replies.write(message)
            replies.flush()

    Thread(target=listen, daemon=True).start()
    if sys.platform == "linux":  # also in compiled code that lets no other thread run
        from ctypes import CDLL

        CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
    meaning_of("risk")  # the common words are loaded now, on no claim's time
    gc.freeze()  # modules hold no garbage, so nothing was collected while they loaded
    gc.enable()
    send(_READY)
    on_reading(lambda path: send(pickle.dumps(path)))
    with rare_collections():
        while True:
            for found in judge_all(*waiting.get()):
                routine = found.verdict == found.expected == "proved" and found.seconds < _QUICK
                backing: Any = None if routine else partial(pickle.loads, found.packed())
                found.backing = backing
                send(pickle.dumps(as_message(found)))
