"""Places to run jobs: this process, or worker processes that can each die or be stopped alone."""

import contextlib
import gc
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, ClassVar, Protocol

import cloudpickle
import psutil

from mlexp.data.limits import free_bytes

FORKS = sys.platform == "linux" and not os.environ.get("MLEXP_FRESH_WORKERS")
"""A forked worker starts in milliseconds, with the imports and the data. Elsewhere forking is not safe."""
SECONDS_TO_START = 0.05
SECONDS_TO_START_AFRESH = 3.0

type Work = Callable[[Any], Any]


@dataclass(frozen=True)
class Lost:
    """In place of a job's result: why there is none."""

    reason: str


class Pool(Protocol):
    """Numbered slots, each running one job at a time."""

    size: int

    def submit(self, slot: int, job: Any) -> None: ...
    def collect(self, seconds: float) -> list[tuple[int, Any]]:
        """The slots that finish within this time, with their results."""

    def seconds_running(self, slot: int) -> float:
        """How long a worker has been at the slot's job."""

    def stop(self, slot: int) -> None: ...
    def close(self) -> None: ...


def can_fork() -> bool:
    """PyTorch's threads and its hold on a GPU do not survive a fork, and it would wait for them for ever."""
    return FORKS and "torch" not in sys.modules


def seconds_to_start() -> float:
    """How long a new worker takes to be ready."""
    return SECONDS_TO_START if can_fork() else SECONDS_TO_START_AFRESH


def core_count(jobs: int | None) -> int:
    """The cores to use: `jobs`, or else all that this process may."""
    import joblib

    return jobs or joblib.cpu_count()


def workers_that_fit(cores: int, megabytes_each: float) -> int:
    """No more workers than the free memory holds, and at least one."""
    return max(1, min(cores, int(free_bytes() / 2**20 / max(megabytes_each, 1))))


def may_start_processes() -> bool:
    """A worker of someone else's pool may not."""
    return not multiprocessing.current_process().daemon


class ThisProcess:
    """A pool of one slot, for work that is not worth a worker."""

    size = 1

    def __init__(self, work: Work) -> None:
        self.work = work

    def submit(self, slot: int, job: Any) -> None:
        self.job = job

    def collect(self, seconds: float) -> list[tuple[int, Any]]:
        return [(0, self.work(self.job))]

    def seconds_running(self, slot: int) -> float:
        return 0

    def stop(self, slot: int) -> None:
        """Never needed: a job is over by the time `collect` returns."""

    def close(self) -> None:
        """Nothing was started."""


class Processes:
    """A process for each slot. joblib's own pools end every job when one worker dies."""

    _has_received_foreign_results: ClassVar[bool] = False

    def __init__(self, work: Work, size: int, may_fork: bool = True, writes_bytecode: bool = False) -> None:
        """Without `may_fork`, the work is code from elsewhere, and is forked only where that must be safe.

        By default no bytecode is written: a plug-in's would outlive an edit that keeps its date.
        """
        self.work = work
        self.size = size
        self.is_foreign = not may_fork
        self.writes_bytecode = writes_bytecode
        self.workers: dict[int, tuple[Any, Connection]] = {}
        self.busy: dict[int, float] = {}
        """When each slot's job began."""
        self._unsent: dict[int, list[Any]] = {}
        """What each fresh worker has yet to ask for: the work, and then its first job."""

    @property
    def forks(self) -> bool:
        """Whether the next worker is forked.

        A library's threads do not survive a fork, and it may wait for them for ever. So code from elsewhere
        is forked only before it can have started any: in mlexp's own program, until its first result.
        """
        if self.is_foreign and (self._has_received_foreign_results or not _is_command_line()):
            return False
        return can_fork()

    def submit(self, slot: int, job: Any) -> None:
        if slot in self.workers and not self.workers[slot][0].is_alive():
            self.stop(slot)
        # Code from elsewhere can be forked now and not later, so every slot gets its worker.
        slots = {slot, *range(self.size)} if self.is_foreign and self.forks else {slot}
        for empty in slots - self.workers.keys():
            self._start(empty)
        if slot in self._unsent:
            self._unsent[slot].append(job)
            self.busy[slot] = math.inf  # its imports do not count towards a timeout
        else:
            self.busy[slot] = time.monotonic()
            self._send(slot, job)

    def collect(self, seconds: float) -> list[tuple[int, Any]]:
        slots: dict[Any, int] = {self.workers[slot][1]: slot for slot in self.busy}
        results = []
        for pipe in wait(list(slots), seconds):
            slot = slots[pipe]
            result = self._receive(slot)
            if slot in self._unsent:
                self._send_next(slot)
            else:
                self.busy.pop(slot, None)
                results.append((slot, result))
        return results

    def seconds_running(self, slot: int) -> float:
        return time.monotonic() - self.busy[slot]

    def stop(self, slot: int) -> None:
        process, pipe = self.workers.pop(slot)
        self.busy.pop(slot, None)
        self._unsent.pop(slot, None)
        if process.is_alive():
            with contextlib.suppress(psutil.NoSuchProcess):
                psutil.Process(process.pid).kill()
        process.join()
        pipe.close()

    def close(self) -> None:
        for slot in list(self.workers):
            self.stop(slot)

    def _send(self, slot: int, message: Any) -> None:
        with contextlib.suppress(OSError):  # `collect` reports a worker that has died
            self.workers[slot][1].send_bytes(cloudpickle.dumps(message))

    def _send_next(self, slot: int) -> None:
        self._send(slot, self._unsent[slot].pop(0))
        if not self._unsent[slot]:
            del self._unsent[slot]
            self.busy[slot] = time.monotonic()

    def _receive(self, slot: int) -> Any:
        process, pipe = self.workers[slot]
        Processes._has_received_foreign_results |= self.is_foreign
        try:
            return pickle.loads(pipe.recv_bytes())
        except EOFError, OSError:
            process.join(1)
            self.stop(slot)
            return Lost(f"its worker process died (exit code {process.exitcode}), perhaps out of memory")

    def _start(self, slot: int) -> None:
        ours, theirs = multiprocessing.Pipe()
        arguments = (theirs, os.getpid(), self.writes_bytecode)
        with _interrupt_put_off(), theirs:
            if self.forks:
                process = _forked((*arguments, self.work), from_new_thread=self.is_foreign)
            else:
                process = _started_afresh(arguments)
                # The data is sent when the worker asks. Sent now, it would make workers start one by one.
                self._unsent[slot] = [self.work]
            self.workers[slot] = process, ours


def _is_command_line() -> bool:
    """Whether this process is the `mlexp` program, and not a user's script or notebook."""
    main = getattr(sys.modules["__main__"], "main", None)
    return getattr(main, "__module__", None) == "mlexp.cli"


def _forked(arguments: tuple[Any, ...], from_new_thread: bool) -> Any:
    process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
    # The threads that Python warns of are idle pools of BLAS and Arrow, which survive a fork.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if from_new_thread:
            # GNU OpenMP keeps a team of helpers for each thread. A new thread has none to wait for.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(process.start).result()
        else:
            process.start()
    return process


def _started_afresh(arguments: tuple[Any, ...]) -> Any:
    from joblib.externals.loky.backend import get_context

    # Unlike `spawn`, loky does not run the user's script again.
    process = get_context("loky").Process(target=_serve, args=arguments)
    process.start()
    return process


@contextlib.contextmanager
def _interrupt_put_off() -> Iterator[None]:
    """Python would swallow a Ctrl-C that arrives while it forks."""
    usual, caught = signal.getsignal(signal.SIGINT), []
    if usual is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _serve(pipe: Connection, parent: int, writes_bytecode: bool, work: Work | None = None) -> None:
    """The life of a worker. A forked one has its `work` already, and a fresh one asks for it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    sys.dont_write_bytecode |= not writes_bytecode
    with contextlib.suppress(OSError):  # a Windows program without a console has neither stream
        os.dup2(2, 1)  # standard output is for results, whatever a model prints
    with contextlib.suppress(EOFError):
        if work is None:
            gc.disable()  # importing makes a great many objects and no garbage
            pipe.send("ready for the work")
            work = pickle.loads(pipe.recv_bytes())
            pipe.send("ready for a job")
            gc.enable()
        gc.freeze()  # collecting would copy every page shared with the parent
        gc.set_threshold(2_000)
        while True:
            pipe.send_bytes(_result_of(work, pipe.recv_bytes()))


def _result_of(work: Work, job: bytes) -> bytes:
    try:
        return cloudpickle.dumps(work(pickle.loads(job)))
    except Exception as error:
        return pickle.dumps(Lost(f"{type(error).__name__}: {error}"))


def _end_with(parent: int) -> None:
    """End this worker when its parent has ended. On Windows an orphan keeps its parent's number."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while os.getppid() == parent and process.is_running():
            time.sleep(0.5)
    os._exit(1)


def parallel_map(function: Work, items: Sequence[Any], jobs: int | None) -> list[Any]:
    """`function` of each item, on several cores where workers cost nothing to start."""
    size = min(core_count(jobs), len(items))
    if size < 2 or not can_fork() or not may_start_processes():
        return [function(item) for item in items]
    results = dict(_results(Processes(lambda position: function(items[position]), size), len(items)))
    for position, result in results.items():
        if isinstance(result, Lost):  # done again here, so that its error is raised
            results[position] = function(items[position])
    return [results[position] for position in range(len(items))]


def _results(pool: Pool, count: int) -> Iterator[tuple[int, Any]]:
    waiting = list(reversed(range(count)))
    running: dict[int, int] = {}
    with contextlib.closing(pool):
        while waiting or running:
            for slot in range(pool.size):
                if waiting and slot not in running:
                    running[slot] = waiting.pop()
                    pool.submit(slot, running[slot])
            for slot, result in pool.collect(1):
                yield running.pop(slot), result
