"""What a snapshot keeps for finding the loader's place again. Its class and fields are stored by name."""

import dataclasses
from typing import Any

# How many of the latest are kept. A loader may fetch a batch ahead, so it takes two fetches to get one again.
KEPT = {"start": 1, "end": 32, "fetch": 2}


@dataclasses.dataclass
class Place:
    # The generators at the start and end of a loop and before a fetch, by the step before that. A loader that draws
    # from them would otherwise miss what the steps that are passed over had drawn.
    marks: dict[str, dict[int, Any]] = dataclasses.field(default_factory=lambda: {event: {} for event in KEPT})
    # The steps that left their loop early, and those after which a loop took one more batch and was left with no step.
    breaks: list[int] = dataclasses.field(default_factory=list)
    idle_breaks: list[int] = dataclasses.field(default_factory=list)
    # The digest of the last batch.
    batch: int = 0
    # Some of a Trainer's own state.
    trainer: dict[str, Any] = dataclasses.field(default_factory=dict)

    def keep(self, event: str, step: int, generators: Any) -> None:
        self.marks[event] = dict([*self.marks[event].items(), (step, generators)][-KEPT[event] :])

    def generators(self, event: str, step: int) -> Any:
        return self.marks[event].get(step)
