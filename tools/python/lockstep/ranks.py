"""Lockstep's own talk between ranks. It goes over gloo, so that it never waits in a GPU's stream."""

from collections.abc import Callable
from typing import Any

import torch.distributed as dist

from .engine import Refused


class Ranks:
    def __init__(self) -> None:
        self.rank: int = dist.get_rank() if dist.is_initialized() else 0
        self.world: int = dist.get_world_size() if dist.is_initialized() else 1
        self.group = dist.new_group(backend="gloo") if self.world > 1 else None

    def consult(self, own: Callable[[], Any], decide: Callable[[list[Any]], Any] = lambda _: None) -> Any:
        """Rank 0 decides from what each rank gives, and all get the decision. If any is refused, all are."""
        given = [attempt(own)]
        if self.world > 1:
            own_part, given = given[0], [(None, None)] * self.world
            dist.gather_object(own_part, given if self.rank == 0 else None, group=self.group)
        failures: list[Any] = [(None, failure) for _, failure in given if failure]
        answer: list[Any] = failures[:1] or [
            attempt(lambda: decide([part for part, _ in given])) if self.rank == 0 else None
        ]
        if self.world > 1:
            dist.broadcast_object_list(answer, 0, group=self.group)
        decision, failure = answer[0] or (None, None)
        if failure:
            raise Refused(failure)
        return decision


def attempt(work: Callable[[], Any]) -> tuple[Any, str | None]:
    try:
        return work(), None
    except Refused as refusal:
        return None, str(refusal)
