"""Sharing claims among processes, or a Dask cluster, and keeping the outcomes in file order."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain, repeat
from queue import LifoQueue
from time import perf_counter, sleep
from typing import Any

from blackwell_exact.budget import TIME_LIMIT, Progress
from blackwell_exact.claims.judge import unproved
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.claims.worker import Judge, Message, Worker, as_message, received
from blackwell_exact.disk import note_input
from blackwell_exact.errors import InputError, import_extra
from blackwell_exact.kernel import limits

JOBS = 1_024
PATIENCE = 60  # seconds for which a Dask cluster may have no worker
_ALONE = 0.5  # seconds of judging in this process before workers are worth starting
_SHARE = 0.05  # seconds of work in one task, judging by the claims so far
_ROLL_CALL = 0.5  # seconds between askings of whether a cluster has workers

Task = tuple[ClaimFile, list[Outcome]]  # some claims, and the list for their outcomes


class Batch:
    def __init__(self, jobs: int | None, time_limit: float | None, progress: Progress) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"the number of jobs must be at least 1, not {jobs}")
        limits.at_most(JOBS, jobs or 1, "jobs")
        if time_limit is not None and not time_limit >= 0:
            raise InputError(f"the time limit is in seconds, or 0 for none, not {time_limit}")
        self._jobs, self._progress = jobs, progress
        self._time_limit = float(TIME_LIMIT if time_limit is None else time_limit)
        # Only a process of its own can be stopped inside a solver, as a user's limit demands.
        self._starts_here = not time_limit and jobs in (None, 1)
        self._shares: list[list[Outcome]] = []
        self._read = self._judged = 0
        self._pace = _SHARE  # seconds a claim, lately

    def outcomes(self) -> list[Outcome]:
        return list(chain.from_iterable(self._shares))

    def run(self, files: Iterable[ClaimFile], scheduler: str | None = None) -> None:
        waiting = map(self._counted, files)
        if scheduler:
            self._on_cluster(list(waiting), scheduler)
            return
        left = self._here(waiting) if self._starts_here else []
        rest = (file for file in chain(left, waiting) if file.claims)
        if first := next(rest, None):
            self._on_workers(chain([first], rest), note_input)

    def _counted(self, file: ClaimFile) -> ClaimFile:
        self._read += len(file.claims)
        return file

    def _keep(self, share: list[Outcome], outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            share.append(outcome)
            self._judged += 1
            self._pace += (outcome.seconds - self._pace) / 8

    def _report(self, step: str = "judging claims") -> None:
        self._progress(step, self._judged, self._read)

    def _tasks(self, files: Iterable[ClaimFile], size: Callable[[], int]) -> Iterator[Task]:
        for file in files:
            start = 0
            while claims := file.claims[start : start + size()]:
                start += len(claims)
                self._shares.append([])
                yield file._replace(claims=claims), self._shares[-1]

    def _here(self, files: Iterator[ClaimFile]) -> list[ClaimFile]:
        """Judge in this process. If that proves slow, return what is left of the current file."""
        may_leave, start = self._jobs is None and (os.cpu_count() or 1) > 1, perf_counter()
        with closing(Judge(self._time_limit)) as here:
            for file, share in self._tasks(files, lambda: self._read):
                for outcome in here.judge(file):
                    self._keep(share, [outcome])
                    self._report()
                    if may_leave and perf_counter() - start > _ALONE:
                        return [file._replace(claims=file.claims[len(share) :])]
        return []

    def _on_workers(
        self, files: Iterable[ClaimFile], note: Callable[[str], None], cores: int = 0
    ) -> None:
        """This thread reads files and hands out tasks, and one more listens to each worker."""
        from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

        from joblib import cpu_count  # which heeds a container's quota

        cores = cores or cpu_count()
        jobs = self._jobs or cores
        workers = [Worker(self._time_limit, cores // jobs or 1, note) for _ in range(jobs)]
        idle: LifoQueue[Worker] = LifoQueue()  # so that no more processes start than are needed
        running: set[Future[None]] = set()

        def run(file: ClaimFile, share: list[Outcome]) -> None:
            worker = idle.get()
            try:
                self._keep(share, worker.judge(file))
            finally:
                idle.put(worker)

        def wait_until_at_most(count: int) -> None:
            while len(running) > count:
                for task in wait(running, 0.1, FIRST_COMPLETED).done:
                    running.remove(task)
                    task.result()
                self._report()

        with ExitStack() as at_the_end:  # stop the workers, hear them out, and close them
            for worker in workers:
                idle.put(at_the_end.enter_context(closing(worker)))
            threads = at_the_end.enter_context(ThreadPoolExecutor(jobs))
            for worker in workers:
                at_the_end.callback(worker.stop)
            for task in self._tasks(files, lambda: int(_SHARE / (self._pace + 1e-6)) + 1):
                running.add(threads.submit(run, *task))
                wait_until_at_most(4 * jobs)
            wait_until_at_most(0)

    def _on_cluster(self, files: list[ClaimFile], address: str) -> None:
        distributed = import_extra("distributed", "dask")
        try:
            client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            count = 4 * (sum(client.nthreads().values()) or 1)
            tasks = list(self._tasks(files, lambda: self._read // count + 1))
            # Each bundle starts a process, so there are few, and each samples the whole audit.
            bundles = {}
            for bundle in filter(None, [tasks[start::count] for start in range(count)]):
                pieces = pickle.dumps([file for file, _ in bundle])
                future = client.submit(_judge_remotely, pieces, self._time_limit, pure=False)
                bundles[future] = bundle
            staffed = perf_counter()  # when the cluster last had a worker
            while bundles:
                sleep(0.05)
                with suppress(OSError):
                    if perf_counter() - staffed > _ROLL_CALL and client.nthreads():
                        staffed = perf_counter()
                idle = perf_counter() - staffed
                for future in [each for each in bundles if each.done() or idle > PATIENCE]:
                    messages = _results(future, address)
                    for file, share in bundles.pop(future):
                        self._keep(share, map(partial(received, file), file.claims, messages))
                self._report("waiting for a Dask worker" if idle > 1 else "judging claims")


def _results(future: Any, address: str) -> Iterator[Message]:
    reason = f"it has had no worker for {PATIENCE} s; start one with: dask worker {address}"
    try:
        if future.done():
            messages, read = future.result()
            for path in read:
                note_input(path)
            return iter(list[Message](messages))
    except Exception as error:  # the cluster has already tried other workers
        reason = str(error)
    return repeat((unproved("error", f"the Dask cluster could not judge it: {reason}"), 0))


def _judge_remotely(files: bytes, time_limit: float) -> tuple[list[Message], set[str]]:
    """In a process of its own, so that a crash or a time limit spares the Dask worker."""
    from distributed import get_worker

    def stop_if_unwanted(*progress: object) -> None:
        """Dask only marks a running task when its client has gone."""
        if task.state == "cancelled":
            raise InputError("the audit was stopped")

    task = get_worker().state.tasks[get_worker().get_current_task()]
    batch, read = Batch(1, time_limit, stop_if_unwanted), set[str]()
    batch._on_workers(pickle.loads(files), read.add, cores=1)
    return list(map(as_message, batch.outcomes())), read
