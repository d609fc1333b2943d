"""Records a job's steps, takes its snapshots, and resumes it. Rank 0 hands the measurements to the engine."""

import atexit
import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from .digest import ON_HOST, digest, digest_text
from .engine import Refused, call
from .job import SLOW_IMPORTS
from .place import Place
from .ranks import Ranks
from .run import Options
from .state import inputs_file, tensors_in
from .taps import Taps
from .trees import Damaged, Frozen, read_trees, write_trees

ALARM_EXIT = 12
# `lockstep doctor --job` records so many.
TRIAL_STEPS = 3


class Recorder:
    def __init__(self, taps: Taps, options: Options, command: dict[str, Any]) -> None:
        self.taps, self.job, self.state = taps, taps.job, taps.state
        self.options, self.command = options, command
        self.is_trial = "LOCKSTEP_TRIAL" in os.environ
        self.folder = Path(os.environ.get("LOCKSTEP_TRIAL", options.folder)).absolute()
        self.ranks = Ranks()
        self.is_open = False
        self.step = 0
        self.last_recorded = 0
        # The snapshot that the job goes on from, once its loader has come that far.
        self.resumed, self.snapshot = 0, Path()
        self.place = Place()
        # The engine's last answer, and the digest of the buffers and the like as the last step left them.
        self.answer: dict[str, Any] = {}
        self.own_state: int | None = None
        self.has_other_own_state = False
        self.inputs: dict[str, Frozen] = {}
        # What a redone step's stored inputs took the place of.
        self.displaced: dict[str, Frozen] | None = None
        self.pending: Callable[[], dict[str, Any]] | None = None

    @property
    def is_catching_up(self) -> bool:
        return self.step < self.resumed

    def say(self, text: str | None) -> None:
        if text and self.job.rank == 0:
            print(f"lockstep: {text}", file=sys.stderr, flush=True)

    def steps(self, loader: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        self.enter_loop()
        entered = self.step
        for batch in loader:
            if self.is_catching_up:
                if self.step > entered and self.step in self.place.idle_breaks:
                    break
                self.pass_over(batch)
                if self.step in self.place.breaks:
                    break
                continue
            batch = self.begin(batch)
            try:
                yield self.step, batch
            except GeneratorExit:
                self.leave_early()
                raise
            self.end()
            self.snapshot_if_due()
            self.mark("fetch")
        self.leave_loop()

    def enter_loop(self) -> None:
        if self.taps.step is not None:
            raise Refused("this job cannot be recorded: a loop over run.steps() began within a step")
        if not self.is_open:
            self.open()
        elif not self.is_catching_up:
            self.check_state()
        self.mark("start")

    def leave_loop(self) -> None:
        self.flush()
        self.mark("end")

    def check_state(self) -> None:
        """After code that no replay runs. The next step's inputs carry what it did to buffers and to `also`."""

        def own() -> None:
            if self.state.replica() != self.answer["replicas"][self.job.rank]:
                raise Refused(
                    f"the weights or the optimizer's state of rank {self.job.rank} changed after step {self.step}, "
                    "outside a step. No replay runs that code, so move it into the step. If the script did not change "
                    "them, run lockstep scan"
                )

        self.flush()
        self.ranks.consult(own)
        self.has_other_own_state = int(digest(tensors_in(self.state.own_state()))) != self.own_state

    def mark(self, event: str) -> None:
        if not self.is_catching_up:
            self.place.keep(event, self.step, self.state.generators())
        elif generators := self.place.generators(event, self.step):
            self.state.set_generators(generators)

    def open(self) -> None:
        job = self.job

        def own() -> dict[str, Any]:
            self.state.freeze_inputs(None)
            return {"device": job.seat(), "class": job.replay_class(), "replica": self.state.replica()}

        def decide(ranks: list[Any]) -> Any:
            setup = self.command | {
                "threads": torch.get_num_threads(),
                "on_gpu": job.device.type == "cuda",
                "is_sharded": job.mesh is not None,
                "preload": [name for name in SLOW_IMPORTS if name in sys.modules],
                "shapes": digest_text(repr([(list(p.shape), p.dtype) for p in job.parameters])),
                "parameters": sum(p.numel() for p in job.parameters),
            }
            limits = {"keep": self.options.keep, "input_bytes": int(self.options.inputs_gib * 2**30)}
            return call("open", folder=str(self.folder), ranks=ranks, setup=setup, names=job.names, **limits)

        self.answer = self.ranks.consult(own, decide)
        atexit.register(self.close)
        self.is_open, self.last_recorded = True, self.answer["last_step"]
        for note in self.answer["notes"]:
            self.say(note)
        if not self.answer["is_resumed"]:
            return self.take_snapshot()
        self.resumed, self.snapshot = self.answer["step"], Path(self.answer["parts"])
        # The script's own code is yet to go through the loops that are passed over.
        as_made = self.state.freeze_inputs(None)
        self.ranks.consult(self.take_up)
        self.ranks.consult(self.state.replica, lambda replicas: call("check_resumed", replicas=replicas))
        if self.resumed > 0:
            self.state.take_inputs(as_made)

    def close(self) -> None:
        if self.is_catching_up:
            self.say(
                f"warning: the script ended at step {self.step}, before it came to its snapshot of step {self.resumed}"
            )
        if self.job.world == 1:
            with contextlib.suppress(SystemExit):
                self.flush()
        call("close")

    def take_up(self) -> None:
        self.place = self.state.load(self.snapshot)

    def pass_over(self, batch: Any) -> None:
        """The loader has given a batch that the snapshot has had already."""
        self.step += 1
        if self.is_catching_up:
            return self.mark("fetch")
        frozen = Frozen.of(batch, "the batch")
        if self.job.device.type == "cuda":
            torch.cuda.synchronize(self.job.device)
        if self.ranks.consult(lambda: frozen.content() != self.place.batch, any):
            self.say(
                f"warning: the loader gave another batch for step {self.step} than before, so the run will not end on "
                "the bits that it would have had without this stop; seed the loader"
            )
        self.take_up()

    def begin(self, batch: Any) -> Any:
        """Returns the batch to use. A step that the ledger has is redone with its stored inputs."""
        self.step += 1
        self.displaced = None
        if self.step <= self.last_recorded:
            with contextlib.suppress(Damaged):
                stored = read_trees(inputs_file(self.folder, self.step, self.job.rank))
                self.displaced = self.state.freeze_inputs(None, "own" in stored)
                self.has_other_own_state |= "own" in stored
                batch = self.state.take_inputs(stored)
        self.inputs = self.state.freeze_inputs(batch, self.has_other_own_state)
        self.has_other_own_state = False
        self.taps.begin()
        return batch

    def end(self) -> None:
        number, inputs, read = self.step, self.inputs, self.taps.end().close()

        def measure() -> dict[str, Any]:
            measured = read()
            self.own_state, self.place.batch = measured["events"][-1], inputs["batch"].content()
            size = write_trees(inputs_file(self.folder, number, self.job.rank), inputs)
            return measured | {"step": number, "batch": self.place.batch, "input_bytes": size}

        # A GPU's step is handed over while the next one is being computed.
        self.flush()
        self.pending = measure
        ends_trial = self.is_trial and number >= TRIAL_STEPS
        if ends_trial or self.job.device.type in ON_HOST:
            self.flush()
        if ends_trial:
            leave(0)

    def flush(self) -> None:
        measure, self.pending = self.pending, None
        if measure is None:
            return
        self.answer = self.ranks.consult(measure, lambda ranks: call("record", ranks=ranks))
        self.last_recorded = self.answer["last_step"]
        self.say(self.answer["note"])
        if self.answer["stops"]:
            # The launcher ends all ranks when the first has left, so rank 0 must have spoken.
            self.ranks.consult(lambda: None)
            raise SystemExit(ALARM_EXIT)

    def leave_early(self) -> None:
        """By `break`, or by an exception. Python would swallow whatever is raised here.

        No snapshot is taken, since a relaunch from here would pass the place where the script stops.
        """
        step = self.taps.step
        if step is None or sys.is_finalizing() or (self.job.world > 1 and not dist.is_initialized()):
            return
        try:
            if step.is_updated:
                self.end()
                self.place.breaks.append(self.step)
                return self.leave_loop()
            self.taps.step, self.step = None, self.step - 1
            if step.events:
                return
            if self.displaced:
                self.state.take_inputs(self.displaced)
            self.place.idle_breaks.append(self.step)
            self.leave_loop()
        except SystemExit:
            leave(ALARM_EXIT)
        except Refused as refusal:
            self.say(str(refusal))
            leave(1)

    def snapshot_if_due(self) -> None:
        if self.step % self.options.checkpoint_every == 0 or self.answer.get("wants_snapshot"):
            self.flush()
            self.take_snapshot()

    def take_snapshot(self) -> None:
        def own() -> list[Any] | None:
            files = self.state.save(Path(self.answer["parts"]), self.place)
            return files if self.state.replica() == self.answer["replicas"][self.job.rank] else None

        self.say(self.ranks.consult(own, lambda files: call("finish_snapshot", files=files))["note"])
        self.answer["wants_snapshot"] = False


def leave(code: int) -> None:
    call("close")
    sys.stdout.flush()
    os._exit(code)
