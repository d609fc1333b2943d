"""What `attach` returns. The same loop records in a job, and is driven by triage in a replay."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from typing import Any, Generic, Protocol, TypeVar

from .collectives import Collectives
from .engine import Refused
from .job import Job, command, make_repeatable
from .state import State
from .taps import Taps

Batch = TypeVar("Batch")


@dataclasses.dataclass
class Options:
    folder: Any
    checkpoint_every: int
    keep: int
    inputs_gib: float

    def __post_init__(self) -> None:
        if not isinstance(self.folder, str | os.PathLike) or not os.fspath(self.folder):
            raise Refused("attach needs the run's folder: attach(model, optimizer, folder) or attach(trainer, folder)")
        for name in ("checkpoint_every", "keep"):
            if type(getattr(self, name)) is not int or not 1 <= getattr(self, name) < 2**62:
                raise Refused(f"{name}={getattr(self, name)!r}: expected a whole number from 1")
        if type(self.inputs_gib) not in (int, float) or not 0 < self.inputs_gib < 2**30:
            raise Refused(f"inputs_gib={self.inputs_gib!r}: expected a number above 0")


class Driver(Protocol):
    @property
    def is_catching_up(self) -> bool: ...

    def steps(self, loader: Iterable[Any]) -> Iterator[tuple[int, Any]]: ...


class Steps(Generic[Batch]):
    """Only the loop holds the iterator, so that a `break` ends the step at once, even inside a progress bar."""

    def __init__(self, driver: Driver, loader: Iterable[Batch]) -> None:
        self._driver, self._loader = driver, loader

    def __iter__(self) -> Iterator[tuple[int, Batch]]:
        return self._driver.steps(self._loader)


class Run:
    """`replaying` is true while triage drives the script, so that it can leave out its logging and saving."""

    attached = False

    def __init__(self, options: Options) -> None:
        self.replaying = "LOCKSTEP_REPLAY" in os.environ
        self._options = options
        self._command = command()
        self._driver: Driver | None = None

    @property
    def catching_up(self) -> bool:
        """True after a loop that a relaunched job has passed over whole, since its snapshot lies beyond it."""
        return self._driver is not None and self._driver.is_catching_up

    def bind(self, model: Any, optimizer: Any, also: list[Any]) -> Any:
        """Returns the recorder or the worker. `attach` calls this."""
        from .recorder import Recorder
        from .worker import Worker

        job = Job(model, optimizer, also)
        taps = Taps(job, State(job))
        self._collectives = Collectives(taps) if job.world > 1 else None
        self._driver = Worker(taps) if self.replaying else Recorder(taps, self._options, self._command)
        Run.attached = True
        return self._driver

    def steps(self, loader: Iterable[Batch]) -> Iterable[tuple[int, Batch]]:
        """Yields (step, batch). The loop's body is one optimizer step. Steps count from 1, and on over later loops."""
        if self._driver is None:
            raise Refused("a Trainer has its own loop; call trainer.train()")
        return Steps(self._driver, loader)


def start(options: Options) -> Run:
    if Run.attached:
        raise Refused("this job cannot be recorded: a process can attach once, since a replay starts it from the top")
    make_repeatable()
    return Run(options)
