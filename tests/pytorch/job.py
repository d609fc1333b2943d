"""A user's job: job.py RUN [KEY=VALUE ...]. FAULT in the environment makes a device miscompute, unknown to Lockstep."""

import json
import os
import signal
import sys
import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.checkpoint import checkpoint

import lockstep

OPTIONS = {"kind": "ddp", "steps": 8, "every": 2, "seed": 0, "width": 24, "accumulate": 2, "with": "", "gib": 16}
OPTIONS |= {
    key: int(value) if value.isdigit() else value for key, value in (a.split("=") for a in sys.argv[2:] if "=" in a)
}
WITH, WIDTH = OPTIONS["with"].split(","), OPTIONS["width"]
FAULT = json.loads(os.environ.get("FAULT", "{}"))
RANK = int(os.environ.get("RANK", "0"))
ON_GPU = "gpu" in WITH
DEVICE = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0"))) if ON_GPU else torch.device("cpu")
now = {"step": 0, "struck": None}


def flip(tensor):
    words = tensor.data.view(-1).view({4: torch.int32, 2: torch.int16}[tensor.element_size()])
    words[FAULT["element"]] ^= 1 << FAULT["bit"]
    print(f"flipped in step {now['step']}", file=sys.stderr)


def strikes(kind, once=True):
    is_here = FAULT.get("kind") == kind and FAULT["device"] == int(os.environ.get("LOCAL_RANK", "0"))
    if not is_here or now["step"] not in FAULT["steps"] or (once and now["struck"] == now["step"]):
        return False
    now["struck"] = now["step"]
    return True


def wire_faults(model):
    if FAULT.get("kind") == "output":
        model.get_submodule(FAULT["module"]).register_forward_hook(
            lambda m, x, y: flip(y) if strikes("output") else None
        )
    if FAULT.get("kind") == "op":
        below = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)

        def gelu(keys, *arguments, **options):
            output = torch.ops.aten.gelu.default.redispatch(keys & below, *arguments, **options)
            if strikes("op", once=False):
                flip(output)
            return output

        now["library"] = torch.library.Library("aten", "IMPL")
        now["library"].impl("gelu", gelu, "BackendSelect", with_keyset=True)


def begin(step, model):
    now["step"] = step
    if strikes("weight"):
        weight = model.get_submodule(FAULT["module"]).weight
        flip(getattr(weight, "_local_tensor", weight))
    if strikes("kill"):
        os.kill(os.getpid(), signal.SIGKILL)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(WIDTH) if "batchnorm" in WITH else nn.LayerNorm(WIDTH)
        self.up, self.act, self.down = nn.Linear(WIDTH, 3 * WIDTH), nn.GELU(), nn.Linear(3 * WIDTH, WIDTH)
        self.dropout = nn.Dropout(0.1)

    def forward(self, x):
        return x + self.dropout(self.down(self.act(self.up(self.norm(x)))))


@torch.library.custom_op("job::racy_sum", mutates_args=())
def racy_sum(rows: torch.Tensor) -> torch.Tensor:
    """Threads add their rows in whatever order they wake, as atomic adds do."""
    total, lock, gate = torch.zeros_like(rows[0]), threading.Lock(), threading.Barrier(4)

    def add(part):
        gate.wait()
        time.sleep(1e-4)
        with lock:
            total.add_(part)

    threads = [threading.Thread(target=add, args=(part.sum(0),)) for part in rows.chunk(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return total


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(37, WIDTH), nn.Linear(WIDTH, 37)
        self.blocks = nn.ModuleList([Block(), Block()])
        self.calls = 0

    def forward(self, tokens, labels):
        x = self.embed(tokens)
        if "race" in WITH:
            x = x + racy_sum(x.detach())
        if "undeclared" in WITH:
            self.calls += 1
            x = x * (1 + self.calls / 64)
        for block in self.blocks:
            x = checkpoint(block, x, use_reentrant=False) if "recompute" in WITH else block(x)
        return {"loss": nn.functional.cross_entropy(self.head(x), labels)}


def dataset(count):
    generator = torch.Generator().manual_seed(OPTIONS["seed"] + (0 if OPTIONS["kind"] == "trainer" else RANK))
    tokens = torch.randint(37, (count,), generator=generator)
    return [{"tokens": token, "labels": (3 * token + 1) % 37} for token in tokens]


def with_trainer(model):
    import transformers

    class Faults(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            begin(state.global_step + 1, model)

    arguments = transformers.TrainingArguments(
        "trainer-output",
        max_steps=OPTIONS["steps"],
        per_device_train_batch_size=8,
        gradient_accumulation_steps=OPTIONS["accumulate"],
        learning_rate=1e-2,
        seed=OPTIONS["seed"],
        use_cpu=not ON_GPU,
        bf16="bf16" in WITH,
        ddp_backend="gloo" if "RANK" in os.environ and not ON_GPU else None,
        save_strategy="no",
        disable_tqdm=True,
        report_to=[],
    )
    # An epoch ends on a step with fewer microbatches.
    data = dataset(8 * 5 * int(os.environ.get("WORLD_SIZE", "1")))
    trainer = transformers.Trainer(model, arguments, train_dataset=data, callbacks=[Faults()])
    lockstep.attach(trainer, sys.argv[1], checkpoint_every=OPTIONS["every"])
    trainer.train()


def wrap(model):
    if OPTIONS["kind"] == "ddp":
        return nn.parallel.DistributedDataParallel(model, bucket_cap_mb=float(os.environ.get("BUCKET_MB", "0.01")))
    if OPTIONS["kind"] == "fsdp":
        from torch.distributed.fsdp import fully_shard

        for block in model.blocks:
            fully_shard(block)
        fully_shard(model)
    return model


def with_a_loop(model):
    if OPTIONS["kind"] != "plain":
        dist.init_process_group("nccl" if ON_GPU else "gloo")
    if "compiled" in WITH:
        model.blocks[1] = torch.compile(model.blocks[1])
    wrapped = wrap(model)
    optimizer = (torch.optim.SGD if "sgd" in WITH else torch.optim.AdamW)(model.parameters(), lr=1e-2)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    limits = {"checkpoint_every": OPTIONS["every"], "inputs_gib": float(OPTIONS["gib"])}
    run = lockstep.attach(wrapped, optimizer, sys.argv[1], also=[scheduler], **limits)
    torch.manual_seed(OPTIONS["seed"] + RANK)
    parts = OPTIONS["accumulate"]
    loader = torch.utils.data.DataLoader(dataset(3 * 8 * parts), 8 * parts, shuffle=True)
    for _ in range(OPTIONS["steps"]):
        for step, batch in run.steps(loader):
            begin(step, model)
            optimizer.zero_grad()
            for tokens, labels in zip(batch["tokens"].chunk(parts), batch["labels"].chunk(parts), strict=True):
                with torch.autocast(DEVICE.type, torch.bfloat16, enabled="bf16" in WITH):
                    loss = wrapped(tokens.to(DEVICE), labels.to(DEVICE))["loss"]
                (loss / parts).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            optimizer.step()
            if "epochs" not in WITH:
                scheduler.step()
            if step >= OPTIONS["steps"]:
                break
        if now["step"] >= OPTIONS["steps"]:
            break
        if "epochs" in WITH:
            scheduler.step()
            with torch.no_grad():
                wrapped.eval()(*[torch.arange(4, device=DEVICE)] * 2)
            wrapped.train()


def main():
    if ON_GPU:
        torch.cuda.set_device(DEVICE)
    if "deferred" in WITH:
        from lockstep import digest

        digest.ON_HOST.clear()
    torch.manual_seed(OPTIONS["seed"])
    model = Model().to(DEVICE)
    wire_faults(model)
    (with_trainer if OPTIONS["kind"] == "trainer" else with_a_loop)(model)
    print("the script's ending ran", file=sys.stderr)
    with open("endings", "a") as endings:
        print(RANK, file=endings)


def factory():
    now["step"] = 1
    model = Model()
    wire_faults(model)
    return model, {"tokens": torch.arange(16), "labels": torch.arange(16)}


if __name__ == "__main__":
    main()
