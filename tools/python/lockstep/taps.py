"""Measures one rank's step, as a list of events: the digests of what it computed, sent and received, in order.

The first event at which two accounts of a step differ says where the fault is. If the rank received that, the fault is
another's.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from .digest import Digest, Readout, add, digest, plain, solve
from .engine import Refused
from .job import Job, is_a
from .state import State, tensors_in
from .trees import Frozen

COMPUTED, SENT, RECEIVED, MEMORY, UPDATE = "c", "s", "r", "m", "u"
# For so many steps of a launch, and after any with no update, the gradients are checked to begin at zero.
CHECKED_STEPS = 4
# By a module's id. The hooks themselves hold nothing, so that a copy or a pickle of the model takes no more with it.
TAPPED: dict[int, tuple["Taps", str]] = {}
TOTALS = ("used", "weights", "optimizer", "shared", "balance", "added", "added_again")


class Step:
    """What has been measured so far. docs/formats.md says what the totals are."""

    def __init__(self, parameters: int, wanted: tuple[int, int] | None = None) -> None:
        self.kinds = ""
        self.addresses: list[str] = []
        self.events: list[Digest] = []
        self.gradients: list[Digest] = [0] * parameters
        self.totals: dict[str, Digest] = dict.fromkeys(TOTALS, 0)
        self.losses: list[Tensor] = []
        self.rate: Any = 0.0
        self.is_updated = False
        # The place of an event, and the digest that it had elsewhere. `solution` is the element that explains that.
        self.wanted = wanted
        self.solution: dict[str, Any] | None = None

    def note(self, kind: str, address: str, tensors: Sequence[Tensor], names: Sequence[str] = ()) -> Digest:
        value = digest(tensors)
        if self.wanted is not None and self.wanted[0] == len(self.events):
            change = int(add(self.wanted[1], -int(value)))
            self.solution = solve(tensors, names or [f"output {i}" for i in range(len(tensors))], change)
        self.note_digest(kind, address, value)
        return value

    def note_digest(self, kind: str, address: str, value: Digest) -> None:
        self.kinds += kind
        self.addresses.append(address)
        self.events.append(value)

    def count(self, total: str, value: Digest) -> None:
        self.totals[total] = add(self.totals[total], value)

    def close(self) -> Callable[[], dict[str, Any]]:
        """The function waits for the device, and gives the measurement as the engine takes it."""
        loss = sum(each.float().reshape(()) for each in self.losses) if self.losses else torch.tensor(float("nan"))
        numbers = [torch.as_tensor(each).detach().float().to("cpu", non_blocking=True) for each in (loss, self.rate)]
        readout = Readout([*self.totals.values(), *self.gradients, *self.events])

        def read() -> dict[str, Any]:
            values = iter(readout.values())
            return {
                **{name: next(values) for name in self.totals},
                "gradients": [next(values) for _ in self.gradients],
                "events": list(values),
                "kinds": self.kinds,
                "loss_bits": numbers[0].view(torch.int32).item(),
                "rate_bits": numbers[1].view(torch.int32).item(),
            }

        return read


def on_output(module: nn.Module, _: Any, output: Any) -> None:
    if torch.compiler.is_compiling() or id(module) not in TAPPED:
        return
    taps, address = TAPPED[id(module)]
    step = taps.open_step
    if step and (module.training or torch.is_grad_enabled()) and not torch._C._are_functorch_transforms_active():
        if COMPUTED not in step.kinds:
            # Code that a replay leaves out, such as one rank's logging, may have drawn from them.
            step.note_digest(RECEIVED, "the generators", Frozen.of(taps.state.generators(), "").content())
        step.note(COMPUTED, address, tensors_in(output))


class Taps:
    def __init__(self, job: Job, state: State) -> None:
        self.job, self.state = job, state
        self.step: Step | None = None
        self.unchecked_steps = CHECKED_STEPS
        self.has_run_backward = False
        self.updating = 0
        # Set while Lockstep adds up a sum, whose ops depend on DDP's buckets and so are not traced.
        self.is_busy = False
        self.tapped: dict[int, Tensor] = {}
        self.hooks: list[tuple[nn.Module, int]] = []
        blocks = [module for _, module in job.modules if is_a(module, "OptimizedModule")]
        compiled = {id(inner) for block in blocks for inner in block.modules() if inner is not block}
        for name, module in job.modules:
            if id(module) not in compiled and (
                module in blocks or any(p is not None for p in module._parameters.values())
            ):
                TAPPED[id(module)] = self, f"forward/{name or 'model'}"
                self.hooks.append((module, module.register_forward_hook(on_output).id))
        for _, module in job.gathering:
            module.register_forward_pre_hook(self.on_gathered)
        job.optimizer.register_step_pre_hook(self.before_update)
        job.optimizer.register_step_post_hook(self.after_update)
        register_optimizer_step_post_hook(self.check_is_declared)
        self.watch_backward()

    @property
    def open_step(self) -> Step | None:
        """What follows the update, such as an evaluation, matters only by the state that it leaves."""
        return self.step if self.step is not None and not self.step.is_updated else None

    def begin(self, wanted: tuple[int, int] | None = None) -> None:
        job = self.job
        job.reshard()
        for module in job.replicated:
            if module._join_config.enable:
                raise Refused("this job cannot be recorded: under join(), its ranks take different numbers of steps")
            # An evaluation since the last step would have DDP leave out its broadcast of the buffers.
            module.require_forward_param_sync = True
        for module, key in self.hooks:
            module._forward_hooks.move_to_end(key)
        for number, parameter in enumerate(job.parameters):
            if not hasattr(parameter, "placements"):
                self.tap_gradient(number, parameter)
        self.step, self.has_run_backward, self.updating = Step(len(job.parameters), wanted), False, 0

    def end(self) -> Step:
        step, self.step = self.step, None
        assert step is not None
        self.job.reshard()
        step.totals["weights"] = step.note(MEMORY, "memory/all/weights", self.job.parameters, self.job.names)
        step.totals["optimizer"] = self.state.digest_optimizer()
        step.note_digest(UPDATE, "update/all/optimizer", step.totals["optimizer"])
        step.note(COMPUTED, "buffers/all", tensors_in(self.state.own_state()))
        if not step.is_updated:
            step.totals["used"] = step.totals["weights"]
        self.unchecked_steps = max(self.unchecked_steps - 1, 0 if step.is_updated else 1)
        return step

    def on_gathered(self, *_: Any) -> None:
        """FSDP computes with parameters of its own, which it makes when it first gathers them."""
        if torch.compiler.is_compiling() or len(self.tapped) >= sum(p.requires_grad for p in self.job.parameters):
            return
        numbers = {name: number for number, name in enumerate(self.job.names)}
        for prefix, module in self.job.modules:
            for name, parameter in module.named_parameters(prefix, recurse=False):
                if name in numbers and not hasattr(parameter, "placements"):
                    self.tap_gradient(numbers[name], parameter)

    def tap_gradient(self, number: int, parameter: Tensor) -> None:
        if parameter.requires_grad and id(parameter) not in self.tapped:
            self.tapped[id(parameter)] = parameter
            parameter.register_post_accumulate_grad_hook(functools.partial(self.on_gradient, number))

    def on_gradient(self, number: int, parameter: Tensor) -> None:
        if (step := self.open_step) and parameter.grad is not None:
            name = self.job.names[number]
            value = step.note(COMPUTED, f"backward/{name}", [parameter.grad], [f"the gradient of {name}"])
            step.gradients[number] = add(step.gradients[number], value)

    def before_update(self, optimizer: Any, *_: Any) -> None:
        if torch.compiler.is_compiling() or self.step is None:
            return
        if self.step.is_updated:
            raise Refused("this job cannot be recorded: each turn of the loop must call optimizer.step() once at most")
        self.updating += 1
        if self.updating > 1:
            return
        job = self.job
        held = {f"the gradient of {n}": p.grad for n, p in zip(job.names, job.parameters, strict=True)}
        held = {name: gradient for name, gradient in held.items() if gradient is not None}
        self.step.note(COMPUTED, "update/all/gradients", list(held.values()), list(held))
        self.step.totals["used"] = self.step.note(MEMORY, "memory/all/weights", job.parameters, job.names)
        self.step.rate = optimizer.param_groups[0].get("lr") or 0.0

    def after_update(self, *_: Any) -> None:
        if torch.compiler.is_compiling() or self.step is None:
            return
        self.updating -= 1
        if self.updating == 0:
            self.step.note(UPDATE, "update/all/weights", self.job.parameters, self.job.names)
            self.step.is_updated = True

    def check_is_declared(self, optimizer: Any, *_: Any) -> None:
        """One that the job's own optimizer calls, or that keeps nothing from step to step, needs no declaring."""
        if torch.compiler.is_compiling() or self.step is None or self.updating or not any(optimizer.state.values()):
            return
        declared = [getattr(item, "state", None) for item in (self.job.optimizer, *self.job.also)]
        trains_the_model = any(id(parameter) in self.job.numbers for parameter in optimizer.state)
        if trains_the_model and not any(state is optimizer.state for state in declared):
            raise Refused(
                f"this job cannot be recorded: a second optimizer, a {type(optimizer).__name__}, keeps state that no "
                "snapshot would hold; add it to also"
            )

    def watch_backward(self) -> None:
        """The loss is what the backward pass starts from."""
        backward = torch.autograd.backward

        @functools.wraps(backward)
        def watched(tensors: Any, *arguments: Any, **options: Any) -> None:
            if not torch.compiler.is_compiling() and (step := self.open_step):
                self.check_gradients_are_zero()
                if isinstance(tensors, Tensor) and tensors.numel() == 1:
                    step.note(COMPUTED, "loss/all", [tensors], ["the loss"])
                    step.losses += plain([tensors.detach()])
            backward(tensors, *arguments, **options)

        torch.autograd.backward = watched

    def check_gradients_are_zero(self) -> None:
        is_first, self.has_run_backward = not self.has_run_backward, True
        gradients = (p.grad for p in self.job.parameters if p.grad is not None)
        if is_first and self.unchecked_steps > 0 and any(part.any() for part in plain(gradients)):
            raise Refused(
                "this job cannot be recorded: a step began with the last one's gradients. Each turn of the loop must "
                "be one whole optimizer step, and parameters that the optimizer does not train must be frozen"
            )
