"""Records transformers' Trainer, whose own loop does the steps in a job and in a replay alike."""

import contextlib
import inspect
import sys
from typing import Any

from .engine import Refused
from .job import is_a
from .run import Options, Run, start

EPOCH_ARGUMENTS = {"model", "epoch", "train_dataloader", "steps_in_epoch", "num_update_steps_per_epoch"}
EPOCH_ARGUMENTS |= {"resume_from_checkpoint", "epochs_trained", "steps_trained_in_current_epoch"}
KEPT_STATE = (
    "global_step",
    "epoch",
    "best_metric",
    "best_global_step",
    "best_model_checkpoint",
    "num_input_tokens_seen",
)


def has_length(loader: Any) -> bool:
    return bool(sys.modules["transformers.trainer_utils"].has_length(loader))


def is_trainer(value: object) -> bool:
    return is_a(value, "Trainer") and hasattr(value, "accelerator")


class StepEnded(Exception):
    pass


class TrainerLoop:
    """A step lasts from the fetching of its batches until the Trainer turns to logging, evaluating and saving."""

    def __init__(self, trainer: Any, run: Run, also: list[Any]) -> None:
        self.trainer, self.run, self.also = trainer, run, also
        self.driver: Any = None
        self.state = None
        # In the epoch of a snapshot: the loader's iterator, which has come to that step.
        self.batches: Any = None
        self.run_epoch, self.fetch = trainer._run_epoch, trainer.get_batch_samples
        self.report = trainer._maybe_log_save_evaluate
        trainer._run_epoch = self.on_epoch

    def on_epoch(self, **arguments: Any) -> None:
        trainer = self.trainer
        if self.driver is None:
            if arguments["resume_from_checkpoint"] is not None:
                raise Refused("leave out resume_from_checkpoint: a recorded job resumes from its own snapshots")
            scaler = [trainer.accelerator.scaler] if trainer.accelerator.scaler is not None else []
            self.driver = self.run.bind(
                arguments["model"], trainer.optimizer, [trainer.lr_scheduler, *scaler, *self.also]
            )
            if self.run.replaying:
                self.replay(arguments)
            self.state = trainer.state
            trainer.get_batch_samples, trainer._maybe_log_save_evaluate = self.begin_step, self.end_step
        elif trainer.state is not self.state:
            raise Refused("this job cannot be recorded: it calls trainer.train() a second time")
        self.driver.enter_loop()
        self.batches = None
        if not self.driver.is_catching_up or self.catch_up(arguments):
            self.run_epoch(**arguments)
        self.driver.leave_loop()

    def catch_up(self, arguments: dict[str, Any]) -> bool:
        """Passes over steps of this epoch, and returns whether the Trainer is to go on in it with these arguments."""
        trainer, recorder = self.trainer, self.driver
        loader, steps = arguments["train_dataloader"], arguments["num_update_steps_per_epoch"]
        if has_length(loader) and recorder.step + steps < recorder.resumed:
            recorder.step += steps
            return False
        if hasattr(loader, "set_epoch"):
            loader.set_epoch(arguments["epoch"])
        self.batches, entered, each = iter(loader), recorder.step, trainer.args.gradient_accumulation_steps
        while recorder.is_catching_up:
            fetched = self.fetch(self.batches, each, trainer.args.device)
            if not fetched[0]:
                return False
            recorder.pass_over(fetched)
        vars(trainer.state).update(recorder.place.trainer)
        trainer._globalstep_last_logged = recorder.step
        trainer.control.should_training_stop = recorder.step >= trainer.state.max_steps
        trainer._load_rng_state = lambda _: None
        done = (recorder.step - entered) * each
        arguments |= {
            "resume_from_checkpoint": "",
            "epochs_trained": arguments["epoch"],
            "steps_trained_in_current_epoch": done,
        }
        return not trainer.control.should_training_stop

    def begin_step(self, batches: Any, *arguments: Any) -> Any:
        if self.driver.taps.step is not None:
            self.refuse_half_step()
        fetched = self.fetch(self.batches or batches, *arguments)
        return self.driver.begin(fetched) if fetched[0] else fetched

    def end_step(self, *arguments: Any, **options: Any) -> None:
        """The snapshot follows the report, whose evaluation draws from the generators and may move the scheduler."""
        trainer, recorder = self.trainer, self.driver
        ends_step, evaluates = recorder.taps.step is not None, trainer.control.should_evaluate
        if ends_step and trainer.state.global_step != recorder.step:
            self.refuse_half_step()
        if ends_step:
            recorder.end()
        self.report(*arguments, **options)
        if evaluates:
            recorder.check_state()
        if ends_step:
            recorder.place.trainer = {name: getattr(trainer.state, name) for name in KEPT_STATE}
            recorder.snapshot_if_due()
            recorder.mark("fetch")

    def refuse_half_step(self) -> None:
        raise Refused("this job cannot be recorded: its data ended within a step, whose gradients the next would get")

    def replay(self, arguments: dict[str, Any]) -> None:
        """Each step is an epoch of its own."""
        trainer, steps_per_epoch = self.trainer, arguments["num_update_steps_per_epoch"]

        def end(*_: Any, **__: Any) -> None:
            raise StepEnded

        trainer._maybe_log_save_evaluate = end
        for step, fetched in self.driver.steps(()):
            trainer.get_batch_samples = lambda *_, fetched=fetched: fetched
            trainer.state.global_step, trainer.state.epoch = step - 1, (step - 1) / steps_per_epoch
            trainer.control.should_training_stop = trainer.control.should_epoch_stop = False
            alone = {"train_dataloader": [], "steps_in_epoch": len(fetched[0]), "num_update_steps_per_epoch": 1}
            with contextlib.suppress(StepEnded):
                self.run_epoch(**arguments | alone | {"epoch": (step - 1) // steps_per_epoch})


def attach_to_trainer(trainer: Any, options: Options, also: list[Any]) -> Run:
    if not hasattr(trainer, "_run_epoch") or EPOCH_ARGUMENTS - set(inspect.signature(trainer._run_epoch).parameters):
        raise Refused("this job cannot be recorded: its Trainer's loop is not that of transformers 5.9")
    for name in ("deepspeed", "auto_find_batch_size", "ignore_data_skip"):
        if getattr(trainer.args, name, None):
            raise Refused(f"this job cannot be recorded: it sets {name}")
    run = start(options)
    TrainerLoop(trainer, run, also)
    return run
