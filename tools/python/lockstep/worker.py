"""One rank of a replay. It ignores the loader, and yields whichever step triage asks for, as often as it asks."""

import itertools
import json
import os
import socket
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .job import script_digest
from .state import inputs_file
from .taps import Taps
from .tracer import Tracer
from .trees import Damaged, read_trees


class Worker:
    is_catching_up = False

    def __init__(self, taps: Taps) -> None:
        self.taps, self.job, self.state = taps, taps.job, taps.state
        self.pipe = socket.socket(fileno=int(os.environ["LOCKSTEP_REPLAY"])).makefile("rw")

    def answer(self, **answer: Any) -> None:
        print(json.dumps(answer), file=self.pipe, flush=True)

    def next_step(self) -> tuple[dict[str, Any], Any, int]:
        """Serves requests until one is for a step, and returns that with its batch and the batch's digest."""
        for line in self.pipe:
            request = json.loads(line)
            try:
                if request["do"] == "step":
                    inputs = read_trees(inputs_file(Path(request["run"]), request["step"], self.job.rank))
                    return request, self.state.take_inputs(inputs), inputs["batch"].content()
                (self.state.load if request["do"] == "load" else self.state.save)(Path(request["folder"]))
                self.answer(replica=self.state.replica())
            except Damaged as damage:
                self.answer(error=str(damage), is_damage=True)
        # The rest of the script never runs.
        os._exit(0)

    def steps(self, _: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        job = self.job
        self.answer(device=job.seat(), rank=job.rank, replay_class=job.replay_class(), script=script_digest())
        for served in itertools.count():
            request, batch, content = self.next_step()
            tracer = Tracer(job, self.taps) if request["traces"] else None
            wanted = request["wanted"]
            if tracer:
                tracer.start()
            self.taps.begin((wanted["event"], wanted["digest"]) if wanted and wanted["rank"] == job.rank else None)
            try:
                yield request["step"], batch
            except GeneratorExit:
                # Without an update it is an exception, which Python is about to print.
                step = self.taps.open_step
                if step is None:
                    self.finish(tracer, content, has_left=True)
                    self.next_step()
                elif served > 0 and not step.events:
                    # The script counts the loop's turns, and has had enough.
                    self.taps.step = None
                    self.answer(is_idle=True)
                    self.next_step()
                raise
            self.finish(tracer, content, has_left=False)

    def finish(self, tracer: Tracer | None, batch: int, has_left: bool) -> None:
        trace = tracer.stop() if tracer else None
        step = self.taps.end()
        more = {"addresses": step.addresses, "solution": step.solution, "trace": trace, "has_left": has_left}
        self.answer(**step.close()(), batch=batch, **more)
