"""Sharing claims among processes, or a Dask cluster, and keeping the outcomes in file order."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from queue import LifoQueue
from time import perf_counter

from blackwell_exact.claims.judge import judge_all, outcome_of, unproved
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.errors import InputError, import_extra
from blackwell_exact.kernel import limits

JOBS = 1_024
_ALONE = 0.5  # seconds of judging in this process before workers are worth starting
_SHARE = 0.05  # seconds of work in one task, judging by the claims so far
_MOST = 100  # claims in one task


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
        if os.name != "posix" and (time_limit or (jobs or 1) > 1):
            raise InputError("worker processes, and so time limits, need Linux or macOS")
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
        else:
            rest = (file for file in chain(self._here(waiting), waiting) if file.claims)
            if first := next(rest, None):
                self._on_workers(chain([first], rest))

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

    def _here(self, files: Iterator[ClaimFile]) -> list[ClaimFile]:
        """Judge in this process. If that proves slow, return what is left of the current file."""
        may_leave = self.jobs is None and os.name == "posix" and (os.cpu_count() or 1) > 1
        start = perf_counter()
        for file in files:
            share = self._new_share()
            for outcome in judge_all(file):
                self._keep(share, outcome)
                if may_leave and perf_counter() - start > _ALONE:
                    return [file._replace(claims=file.claims[len(share) :])]
        return []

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
        workers = [Worker(self.time_limit, cores // jobs or 1) for _ in range(jobs)]
        idle: LifoQueue[Worker] = LifoQueue()  # so that no more processes start than are needed
        for worker in workers:
            idle.put(worker)

        def run(file: ClaimFile, share: list[Outcome]) -> None:
            worker = idle.get()
            try:
                for outcome in worker.judge(file):
                    self._keep(share, outcome)
            finally:
                idle.put(worker)
            if worker.stopped:
                raise KeyboardInterrupt

        tasks = self._tasks(files, lambda: min(int(_SHARE / (self._pace + 1e-6)) + 1, _MOST))
        try:
            parallel = joblib.Parallel(jobs, backend="threading", pre_dispatch=4 * jobs)
            parallel(joblib.delayed(run)(*task) for task in tasks)
        finally:
            for worker in workers:
                worker.stop()
            for worker in [idle.get() for _ in workers]:  # once each has handed in what it had
                worker.close()
                idle.put(worker)

    def _on_cluster(self, files: list[ClaimFile], address: str) -> None:
        distributed = import_extra("distributed", "dask")
        try:
            client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            count = 4 * (sum(client.nthreads().values()) or 1)
            tasks = list(self._tasks(files, lambda: min(self._read // count + 1, _MOST)))
            # Each bundle starts a process, so there are few, and each samples the whole audit.
            bundles = {}
            for bundle in filter(None, [tasks[start::count] for start in range(count)]):
                pieces = pickle.dumps([file for file, _ in bundle])
                bundles[client.submit(_judge_remotely, pieces, self.time_limit, pure=False)] = (
                    bundle
                )
            for future in distributed.as_completed(bundles, loop=client.loop):
                sent, shares = zip(*bundles[future])
                try:
                    results = future.result()
                except Exception as error:  # the cluster has already tried other workers
                    failure = unproved("error", f"the Dask cluster could not judge it: {error}")
                    results = [[outcome_of(x, failure, 0) for x in file.claims] for file in sent]
                for share, outcomes in zip(shares, results):
                    for outcome in outcomes:
                        self._keep(share, outcome)


def _judge_remotely(files: bytes, time_limit: float | None) -> list[list[Outcome]]:
    """In a process of its own, so that a crash or a time limit spares the Dask worker."""
    from blackwell_exact.claims.worker import Worker

    with closing(Worker(time_limit, threads=1)) as worker:
        results = [list(worker.judge(file)) for file in pickle.loads(files)]
        if worker.stopped:
            raise InputError("its worker was interrupted")
        return results
