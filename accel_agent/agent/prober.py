"""Run the drivers' probes, such as NVML, apart from the passes, so that a slow one delays none."""

import contextlib
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from accel_agent.rpc.messages import Directive
from accel_drivers import commands, probes
from accel_drivers.probes import Answer, Question

#: Seconds for which a bind waits for a probe that it has stopped to let go of the cards.
_STOP_TIME = 0.1
_POLL_SECONDS = 0.01

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Task:
    """One probe, as a pass found it."""

    question: Question
    #: The answer that the conductor keeps.
    last: Answer
    ticket: int
    #: The probe is to run now.
    due: bool = False
    #: The probe must not run even for a bind.
    barred: bool = False

    def concerns(self, device: Directive) -> bool:
        return not self.question.probe.cards.keys().isdisjoint((device.address, *device.aliases))


@dataclass
class Run(Generic[_Result]):
    """One thread, which runs a probe and then, if the answer has changed, a pass."""

    for_bind: bool
    #: The task to take when this one is done, if the latest pass still found the probe due.
    again: Task | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    #: Whether the pass that started the run has taken its answer, so that it needs no other pass.
    taken: Future[bool] = field(default_factory=Future)
    #: None if the run was stopped.
    answer: Future[Answer | None] = field(default_factory=Future)
    #: The result of the run's last pass, if it made one.
    result: Future[_Result | None] = field(default_factory=Future)


class Prober(Generic[_Result]):
    """Holds the runs that are under way. It keeps no answer: each goes to `report`, a new pass."""

    def __init__(self, report: Callable[[Answer], _Result]) -> None:
        self._report = report
        self._lock = threading.Lock()
        self._runs: dict[str, Run[_Result]] = {}
        self._waiting_binds: set[str] = set()

    @contextlib.contextmanager
    def bind_waiting(self, token: str) -> Iterator[None]:
        """Within this block a bind waits for a pass, so no pass may wait for a probe."""
        self._waiting_binds.add(token)
        try:
            yield
        finally:
            self._waiting_binds.discard(token)

    def follow(self, tasks: Mapping[str, Task]) -> list[Run[_Result]]:
        """Take a pass's tasks, and return the runs that will answer those that are due."""
        with self._lock:
            for name, run in self._runs.items():
                run.again = tasks[name] if name in tasks and tasks[name].due else None
            return [
                self._runs.get(name) or self._start(task)
                for name, task in tasks.items()
                if task.due
            ]

    def first_answers(self, tasks: Iterable[Task], seconds: float) -> list[Answer]:
        """Start the probes that are not running, and return the answers that come in time.

        The caller is a pass, which holds up any bind. So a bind that comes ends the wait.
        """
        with self._lock:
            idle = (task for task in tasks if task.last.name not in self._runs)
            runs = [self._start(task, may_be_taken=True) for task in idle]
        deadline, answers = time.monotonic() + seconds, [run.answer for run in runs]
        while not self._waiting_binds and time.monotonic() < deadline:
            if not wait(answers, _POLL_SECONDS).not_done:
                break
        done = [each for each in answers if each.done()]
        for run in runs:
            run.taken.set_result(run.answer in done)
        return [answer for each in done if (answer := each.result())]

    def ask_for_bind(self, tasks: Collection[Task], seconds: float) -> None:
        """Look afresh at a bind's cards, and return once the conductor has any change.

        A probe that takes over `seconds` is stopped, and its last answer stands. No run is left
        going, since it would keep libvirt from taking the cards.
        """
        deadline, runs = time.monotonic() + seconds, []
        with self._lock:
            for task in tasks:
                run = self._runs.get(task.last.name)
                # Binds that come together share a run. Any other began too early for this bind.
                if run and not (run.for_bind and not run.answer.done()):
                    self._runs.pop(task.last.name).stop.set()
                    run = None
                if run or (seconds and not task.barred):
                    runs.append(run or self._start(task, for_bind=True))
        wait([run.answer for run in runs], deadline - time.monotonic())
        for run in runs:
            if run.answer.done():
                run.result.result()
            else:
                run.stop.set()
                wait([run.answer], _STOP_TIME)

    def close(self) -> None:
        with self._lock:
            for run in self._runs.values():
                run.stop.set()

    def _start(
        self, task: Task, for_bind: bool = False, may_be_taken: bool = False
    ) -> Run[_Result]:
        run = self._runs[task.last.name] = Run(for_bind)
        if not may_be_taken:
            run.taken.set_result(False)
        threading.Thread(target=self._run, args=[task, run], daemon=True, name="probe").start()
        return run

    def _run(self, first: Task, run: Run[_Result]) -> None:
        task: Task | None = first
        result = None
        try:
            while task:
                answer = _ask(task, run.stop)
                if not run.answer.done():
                    run.answer.set_result(answer)
                if answer and answer != task.last and not (task is first and run.taken.result()):
                    result = self._report(answer)
                task = self._next(first.last.name, run)
        except BaseException as error:
            run.stop.set()
            self._next(first.last.name, run)
            run.result.set_exception(error)
        else:
            run.result.set_result(result)

    def _next(self, name: str, run: Run[_Result]) -> Task | None:
        with self._lock:
            task, run.again = None if run.stop.is_set() else run.again, None
            if task is None and self._runs.get(name) is run:
                del self._runs[name]
            return task


def _ask(task: Task, stop: threading.Event) -> Answer | None:
    with commands.stopped_by(stop):
        answer = probes.ask_now(task.question, task.last)
    return None if stop.is_set() else replace(answer, ticket=task.ticket)
