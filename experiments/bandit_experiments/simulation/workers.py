"""Where tasks are played: here, on threads (the kernels release the GIL), or on the caller's executor."""

import functools
import pickle
import queue
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import cloudpickle

from bandit_experiments.measures.tally import Tally
from bandit_experiments.simulation.progress import PERIOD, Progress
from bandit_experiments.simulation.tasks import Task
from bandit_experiments.storage.provenance import OUR_VERSION

# Pickled code means the same only on the same minor version of Python.
SOFTWARE = f"gymnasium-bandits {OUR_VERSION} on Python {sys.version_info.major}.{sys.version_info.minor}"

Tallies = dict[str, Tally]
Finished = Callable[[Task, Tallies], None]


class Stage(NamedTuple):
    """Tasks that must all end before the next stage of their case is planned."""

    tasks: Sequence[Task]
    finished: Finished  # is called for each task as it ends, in the caller's thread
    agent_steps: int  # those already stored included
    is_last: bool = False


class Threads(NamedTuple):
    workers: int
    keep_code_here: bool  # whether there is users' code, which then runs in the caller's thread, in order


def play_all(
    cases: Sequence[Iterator[Stage]], agent_steps: int, threads: Threads, executor: Executor | None
) -> None:
    """Play the stages of each case in turn. No case waits for another."""
    pool = ThreadPoolExecutor(threads.workers)  # it starts no thread until it has a task
    try:
        with Progress(agent_steps) as progress, _Pending(progress) as pending:

            def tick(agent_steps: int) -> None:
                progress.tick(agent_steps)
                pending.take_finished()

            def send(tasks: Sequence[Task], finished: Finished) -> list[Task]:
                """Returns the tasks that stay in this thread."""
                if executor is not None:
                    _submit(tasks, finished, executor, pending, progress)
                    return []
                here, away = _divide(tasks, threads, alone=len(cases) == 1)
                for task in away:
                    pending.add(pool.submit(task.play, progress.tick), functools.partial(finished, task))
                return here

            queues = []
            for stages in cases:
                queues.append(_StageQueue(stages, send, progress))
                pending.take_finished()
            for case in queues:
                while case.here or case.has_more_stages:
                    if case.here:
                        task = case.here.popleft()
                        case.finished(task, task.play(tick))
                    else:
                        pending.wait_for_one()
            while pending:
                pending.wait_for_one()
    finally:
        pool.shutdown(wait=False)


class _StageQueue:
    """One case's way through its stages. Making one starts the first."""

    def __init__(
        self,
        stages: Iterator[Stage],
        send: Callable[[Sequence[Task], Finished], list[Task]],
        progress: Progress,
    ) -> None:
        self._stages, self._send, self._progress = stages, send, progress
        self.here = deque[Task]()  # waiting for the caller's thread
        self._start_next()

    def finished(self, task: Task, tallies: Tallies) -> None:
        self._finished(task, tallies)
        self._left -= 1
        if not self._left:
            self._start_next()

    def _start_next(self) -> None:
        self.has_more_stages = False
        for tasks, finished, agent_steps, is_last in self._stages:
            self._progress.skip(agent_steps - sum(task.agent_steps for task in tasks))
            if tasks:
                self._finished: Finished = finished
                self._left: int = len(tasks)
                self.has_more_stages = not is_last
                self.here.extend(self._send(tasks, self.finished))
                return


def _divide(tasks: Sequence[Task], threads: Threads, alone: bool) -> tuple[list[Task], list[Task]]:
    """The tasks for the caller's thread, and those for the others."""
    here: list[Task] = []
    away: list[Task] = []
    for task in tasks:  # no lock keeps users' code apart from their schedules
        stays = threads.keep_code_here and (task.has_users_code or task.has_users_schedule)
        (here if stays else away).append(task)
    gains = any(task.frees_the_gil or task.has_users_code for task in away)
    if threads.workers == 1 or (alone and len(tasks) == 1) or not gains:
        return list(tasks), []
    return here, away


def _submit(
    tasks: Sequence[Task], finished: Finished, executor: Executor, pending: "_Pending", progress: Progress
) -> None:
    def unpack(task: Task, pickled: bytes) -> None:
        finished(task, pickle.loads(pickled))
        progress.tick(task.agent_steps)

    for task in tasks:  # as bytes, a task can carry lambdas through any executor
        future = executor.submit(_play_on_worker, SOFTWARE, cloudpickle.dumps(task))
        pending.add(future, functools.partial(unpack, task))


def _play_on_worker(software: str, pickled: bytes) -> bytes:
    if software != SOFTWARE:
        raise ValueError(f"a worker has {SOFTWARE}, but the study runs {software}")
    return pickle.dumps(pickle.loads(pickled).play())


class _Pending:
    """Tasks that are played elsewhere. Leaving the `with` block cancels those that are left."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._takers: dict[Future[Any], Callable[[Any], None]] = {}
        self._done = queue.SimpleQueue[Future[Any]]()

    def __len__(self) -> int:
        return len(self._takers)

    def add(self, future: Future[Any], take: Callable[[Any], None]) -> None:
        self._takers[future] = take
        future.add_done_callback(self._done.put)

    def take_finished(self) -> None:
        while not self._done.empty():
            self._take(self._done.get())

    def wait_for_one(self) -> None:
        """Or for as long as the progress bar can wait."""
        try:
            future = self._done.get(timeout=PERIOD)
        except queue.Empty:
            pass
        else:  # outside the `try`, since an agent may raise `queue.Empty` too
            self._take(future)
        self._progress.tick(0)

    def _take(self, future: Future[Any]) -> None:
        self._takers.pop(future)(future.result())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for future in self._takers:
            future.cancel()
