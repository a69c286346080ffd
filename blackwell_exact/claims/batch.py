"""Sharing claims among processes, or a Dask cluster, and keeping the outcomes in file order."""

import os
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from queue import SimpleQueue
from time import perf_counter

from blackwell_exact import limits
from blackwell_exact.claims.judge import judge_all
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.errors import InputError, import_extra

JOBS = 1_024
_ALONE = 0.3  # seconds of judging in this process before workers are worth starting
_SHARE = 0.05  # seconds of work in one task, judging by the claims so far


class Batch:
    def __init__(
        self,
        jobs: int | None,
        time_limit: float | None,
        scheduler: str | None,
        progress: Callable[[int, int], object] | None,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"the number of jobs must be at least 1, not {jobs}")
        limits.at_most(JOBS, jobs or 1, "jobs")
        if time_limit is not None and not 0 < time_limit < 1e8:
            raise InputError(
                f"the time limit must be a positive number of seconds, not {time_limit}"
            )
        if time_limit and not hasattr(signal, "setitimer"):
            raise InputError("a time limit needs Linux or macOS")
        self.jobs, self.time_limit, self.scheduler = jobs, time_limit, scheduler
        self._progress = progress
        self._shares: list[list[Outcome]] = []
        self._read = self._judged = 0
        self._pace = _SHARE  # seconds a claim, lately

    def outcomes(self) -> list[Outcome]:
        return list(chain.from_iterable(self._shares))

    def run(self, files: Iterable[ClaimFile]) -> None:
        waiting = map(self._counted, files)
        if self.scheduler:
            self._on_cluster(list(waiting), self.scheduler)
        elif self.time_limit or (self.jobs or 1) > 1:
            self._on_workers(waiting)
        elif rest := self._here(waiting):
            self._on_workers(chain([rest], waiting))

    def _counted(self, file: ClaimFile) -> ClaimFile:
        self._read += len(file.claims)
        return file

    def _new_share(self) -> list[Outcome]:
        self._shares.append([])
        return self._shares[-1]

    def _keep(self, share: list[Outcome], outcome: Outcome) -> None:
        share.append(outcome)
        self._judged += 1
        self._pace += (outcome.seconds - self._pace) / 8
        if self._progress:
            self._progress(self._judged, self._read)

    def _here(self, files: Iterator[ClaimFile]) -> ClaimFile | None:
        """Judge in this process. If that proves slow, return what is left of the current file."""
        may_leave = self.jobs is None and (os.cpu_count() or 1) > 1
        deadline = perf_counter() + _ALONE
        for file in files:
            share = self._new_share()
            for outcome in judge_all(file):
                self._keep(share, outcome)
                left = len(file.claims) - len(share)
                if may_leave and perf_counter() > deadline and (left > 1 or len(self._shares) > 1):
                    return file._replace(claims=file.claims[len(share) :])
        return None

    def _tasks(
        self, files: Iterable[ClaimFile], size: Callable[[], int]
    ) -> Iterator[tuple[ClaimFile, list[Outcome]]]:
        for file in files:
            start = 0
            while claims := file.claims[start : start + size()]:
                start += len(claims)
                yield file._replace(claims=claims), self._new_share()

    def _on_workers(self, files: Iterable[ClaimFile]) -> None:
        """joblib hands out the tasks, and each of its threads waits on one worker process."""
        import joblib

        from blackwell_exact.claims.worker import Worker

        cores = joblib.cpu_count()
        jobs = self.jobs or cores
        idle: SimpleQueue[Worker] = SimpleQueue()

        def run(file: ClaimFile, share: list[Outcome]) -> None:
            worker = idle.get()
            try:
                for outcome in worker.judge(file):
                    self._keep(share, outcome)
            finally:
                idle.put(worker)
            if worker.closed:
                raise KeyboardInterrupt

        with ExitStack() as stack:
            for _ in range(jobs):
                idle.put(stack.enter_context(closing(Worker(self.time_limit, cores // jobs or 1))))
            tasks = self._tasks(files, lambda: int(_SHARE / max(self._pace, 1e-4)) or 1)
            joblib.Parallel(jobs, backend="threading")(joblib.delayed(run)(*each) for each in tasks)

    def _on_cluster(self, files: list[ClaimFile], address: str) -> None:
        distributed = import_extra("distributed", "dask")
        try:
            client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            threads = sum(client.nthreads().values()) or 1
            tasks = self._tasks(files, lambda: self._read // (4 * threads) + 1)
            shares = {
                client.submit(
                    _judge_remotely, pickle.dumps(file), self.time_limit, pure=False
                ): share
                for file, share in tasks
            }
            for future in distributed.as_completed(shares, loop=client.loop):
                for outcome in future.result():
                    self._keep(shares[future], outcome)


def _judge_remotely(file: bytes, time_limit: float | None) -> list[Outcome]:
    from blackwell_exact.claims.worker import Worker

    with closing(Worker(time_limit, threads=1)) as worker:
        return list(worker.judge(pickle.loads(file)))
