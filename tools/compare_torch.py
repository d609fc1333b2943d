#!/usr/bin/env python3
"""Compares Lockstep with PyTorch and transformers in float64. Needs torch, transformers and h5py.

  compare_torch.py                                   small random models of each family
  compare_torch.py --published NAME --text FILE      a published model, on real text

For the random models: the loss, every gradient tensor, 20 AdamW steps, export, multiple choice and greedy sampling.
Exits with 1 if anything is out of bounds.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
import transformers

ROOT = Path(__file__).resolve().parent.parent
VOCAB, CONTEXT, MICROBATCHES, MICROBATCH_SIZE, STEPS = 211, 40, 3, 2, 20
LR, MIN_LR, WARMUP, BETAS, EPSILON, DECAY = 1e-3, 1e-4, 5, (0.9, 0.95), 1e-6, 0.1

ROTARY = {"vocab_size": VOCAB, "hidden_size": 48, "intermediate_size": 72, "num_hidden_layers": 2}
ROTARY |= {"num_attention_heads": 6, "num_key_value_heads": 2, "max_position_embeddings": 64}
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
GPT2 = {"vocab_size": VOCAB, "n_embd": 48, "n_layer": 2, "n_head": 4, "n_positions": 64}
NO_DROPOUT = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0, "bos_token_id": 0, "eos_token_id": 0}
YARN = {
    "rope_type": "yarn",
    "factor": 4.0,
    "original_max_position_embeddings": 16,
    "rope_theta": 20.0,
    "beta_fast": 2.0,
}
# The first token of the data, so that its embedding is looked up.
PADDING = int(np.random.default_rng(0).integers(VOCAB))
# Changes to a config.json, which transformers must read as Lockstep does.
SETTINGS: list[tuple[str, dict[str, Any]]] = [
    ("gpt2", {"n_special": 0, "num_hidden_layers": 1, "activation_function": "gelu_fast"}),
    (
        "llama",
        {"rope_parameters": None, "rope_theta": 50.0, "max_sequence_length": 9, "architectures": ["LLaMAForCausalLM"]},
    ),
    ("llama", {"rope_scaling": {"type": "dynamic", "factor": 2.0}, "rope_parameters": {"rope_theta": 50.0}}),
    ("llama", {"rope_scaling": LLAMA3 | {"high_freq_factor": 9.0}}),
    ("llama", {"rope_scaling": YARN | {"truncate": False, "beta_slow": 0.5, "attention_factor": 1.3}}),
    ("llama", {"rope_scaling": YARN | {"mscale": 2.0, "mscale_all_dim": 0.5}, "original_max_position_embeddings": 40}),
    ("qwen2-yarn", {"use_sliding_window": True, "sliding_window": 4, "layer_types": None, "attention_bias": False}),
    ("qwen2-yarn", {"rope_scaling": {"type": "yarn", "factor": 2.0}, "sliding_window": 4}),
    ("mistral-linear", {"sliding_window": None, "mlp_bias": True}),
]
MODELS: dict[str, Callable[[], Any]] = {
    "gpt2": lambda: transformers.GPT2Config(**GPT2, **NO_DROPOUT),
    "gpt2-untied": lambda: transformers.GPT2Config(**GPT2, **NO_DROPOUT, tie_word_embeddings=False),
    "llama": lambda: transformers.LlamaConfig(**ROTARY, tie_word_embeddings=True),
    "llama3-untied": lambda: transformers.LlamaConfig(
        **ROTARY, rope_scaling={**LLAMA3, "original_max_position_embeddings": 32, "rope_theta": 500.0}
    ),
    "qwen3": lambda: transformers.Qwen3Config(**ROTARY, head_dim=20, tie_word_embeddings=True),
    "qwen3-untied": lambda: transformers.Qwen3Config(**ROTARY, head_dim=12, pad_token_id=PADDING),
    "qwen2-yarn": lambda: transformers.Qwen2Config(
        **ROTARY, tie_word_embeddings=True, pad_token_id=PADDING, rope_scaling=dict(YARN)
    ),
    "mistral-linear": lambda: transformers.MistralConfig(
        **ROTARY, sliding_window=CONTEXT, rope_scaling={"type": "linear", "factor": 4.0}
    ),
}


@dataclass
class Comparison:
    lockstep: Path
    folder: Path
    failures: list[str] = field(default_factory=list)

    def run(self, *arguments: object) -> Any:
        done = subprocess.run([self.lockstep, *map(str, arguments), "--json"], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        return lines if arguments[0] == "log" else lines[0]

    def train(self, name: str, settings: dict[str, Any]) -> Any:
        (self.folder / "config.yaml").write_text(json.dumps(settings))
        return self.run("train", self.folder / "config.yaml", "--out", self.folder / name)

    def check(self, what: str, value: float, bound: float) -> None:
        passed = value <= bound
        print(f"  {what:<58}{value:>10.2e}  {'<=' if passed else 'EXCEEDS'} {bound:g}", flush=True)
        if not passed:
            self.failures.append(what)


def in_our_layout(model: Any, value: Callable[[Any], Any]) -> dict[str, Any]:
    """`value(parameter)` under the names and in the shapes of a checkpoint. Independent of Lockstep's own mapping."""
    roles = {"wte": "embed.tokens", "embed_tokens": "embed.tokens", "wpe": "embed.positions", "ln_f": "head.norm"}
    roles |= {"norm": "head.norm", "lm_head": "head.logits", "ln_1": "attention.norm", "ln_2": "mlp.norm"}
    roles |= {"attn.c_attn": "attention.qkv", "attn.c_proj": "attention.out", "mlp.c_fc": "mlp.up"}
    roles |= {"mlp.c_proj": "mlp.down", "input_layernorm": "attention.norm", "post_attention_layernorm": "mlp.norm"}
    roles |= {f"self_attn.{part}_proj": "attention.qkv" for part in "qkv"} | {"self_attn.o_proj": "attention.out"}
    roles |= {f"self_attn.{part}_norm": f"attention.{part}_norm" for part in "qk"}
    roles |= {"mlp.gate_proj": "mlp.up", "mlp.up_proj": "mlp.up", "mlp.down_proj": "mlp.down"}
    parts: dict[str, list[Any]] = {}
    for name, parameter in model.named_parameters():
        *path, kind = name.removeprefix("transformer.").removeprefix("model.").split(".")
        layer, path = (f"layer.{path[1]}.", path[2:]) if path[0] in ("h", "layers") else ("", path)
        role = roles[".".join(path)]
        array = value(parameter).detach().numpy()
        ours = role if role.startswith("embed") else f"{layer}{role}.{kind}"
        parts.setdefault(ours, []).append(array.T if path[-1].startswith("c_") else array)
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def stored(run: Path, step: int, group: str) -> dict[str, Any]:
    with h5py.File(run / f"checkpoints/step-{step:08}.h5") as file:
        return {name: tensor[...].astype(np.float64) for name, tensor in file[group].items()}


def worst_relative(ours: dict[str, Any], theirs: dict[str, Any]) -> float:
    if ours.keys() != theirs.keys():
        return float("inf")
    return max(float(np.linalg.norm(ours[name] - theirs[name]) / np.linalg.norm(theirs[name])) for name in theirs)


def token_losses(model: Any, windows: Any) -> Any:
    logits = model(windows[:, :-1]).logits
    return torch.nn.functional.cross_entropy(logits.transpose(1, 2), windows[:, 1:], reduction="none")


def tensors_in(folder: Path) -> dict[str, tuple[str, list[int], bytes]]:
    """The type, shape and bytes of each tensor, masks apart."""
    tensors = {}
    for file in folder.glob("*.safetensors"):
        data = file.read_bytes()
        start = 8 + int.from_bytes(data[:8], "little")
        for name, entry in json.loads(data[8:start]).items():
            if name != "__metadata__" and not name.endswith((".attn.bias", ".attn.masked_bias")):
                first, end = entry["data_offsets"]
                tensors[name] = (entry["dtype"], entry["shape"], data[start + first : start + end])
    return tensors


def check_round_trip(c: Comparison, source: Path, run: Path, what: str) -> None:
    out = c.folder / f"{run.name}-exported"
    c.run("export", run / "checkpoints/step-00000000.h5", "--out", out)
    before, after = tensors_in(source), tensors_in(out)
    changed = sum(before.get(name) != after.get(name) for name in before.keys() | after.keys())
    c.check(f"tensors changed by import and export ({len(before)}, {what})", changed if before else 1, 0)


def random_model(name: str) -> Any:
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(MODELS[name](), attn_implementation="eager")
    with torch.no_grad():
        # Far from the usual start, so that every bias, gain and attention pattern matters.
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return model


def check_adamw(c: Comparison, model: Any, windows: Any, settings: dict[str, Any]) -> None:
    schedule = {"lr": LR, "min_lr": MIN_LR, "warmup_steps": WARMUP, "epsilon": EPSILON, "weight_decay": DECAY}
    c.train("steps", settings | {"train.steps": STEPS, "optimizer": schedule | {"beta2": BETAS[1], "clip": 1}})
    start = in_our_layout(model, lambda p: p.clone())
    groups = [
        {"params": [p for p in model.parameters() if (p.dim() == 2) == decays], "weight_decay": DECAY * decays}
        for decays in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, betas=BETAS, eps=EPSILON)
    worst = 0.0
    for step, line in enumerate(c.run("log", c.folder / "steps"), 1):
        cosine = MIN_LR + (LR - MIN_LR) * (1 + np.cos(np.pi * (step - WARMUP) / (STEPS - WARMUP))) / 2
        for group in optimizer.param_groups:
            group["lr"] = LR * step / WARMUP if step <= WARMUP else cosine
        optimizer.zero_grad()
        loss = token_losses(model, windows).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        worst = max(worst, abs(line["loss"] - loss.item()))
    c.check(f"loss over {STEPS} AdamW steps, worst", worst, 1e-5)
    ours = {name: weights - start[name] for name, weights in stored(c.folder / "steps", STEPS, "weights").items()}
    theirs = {name: weights - start[name] for name, weights in in_our_layout(model, lambda p: p).items()}
    c.check("movement of the weights, worst tensor, relative", worst_relative(ours, theirs), 1e-3)


def check_inference(c: Comparison, windows: Any) -> None:
    """Loads the trained model into transformers, and compares what the two make of it."""
    run = c.folder / "steps"
    c.run("export", run, "--out", c.folder / "trained")
    model, report = transformers.AutoModelForCausalLM.from_pretrained(c.folder / "trained", output_loading_info=True)
    c.check("keys that transformers misses or does not expect", sum(map(len, report.values())), 0)
    model = model.double().eval()
    ours = c.run("eval", run, "--data", c.folder / "tokens.bin")["loss"]
    c.check("eval against the exported model's loss", abs(ours - token_losses(model, windows).mean().item()), 1e-5)

    text = windows[0, :5].tolist()
    sample = c.run("sample", run, "--prompt-ids", json.dumps(text), "--length", 30, "--temperature", 0)["tokens"]
    likeliest = model(torch.tensor([text + sample[:-1]])).logits[0, 4:].argmax(-1).tolist()
    c.check("greedy tokens that differ", sum(a != b for a, b in zip(sample, likeliest, strict=True)), 0)

    draw = np.random.default_rng(1)
    items: list[dict[str, Any]] = []
    right = np.zeros(2)
    for _ in range(40):
        context, *endings = (draw.integers(VOCAB, size=draw.integers(2, 6)).tolist() for _ in range(5))
        losses = [token_losses(model, torch.tensor([context + e]))[0, -len(e) :].detach() for e in endings]
        best = [int(np.argmin([reduce(each) for each in losses])) for reduce in (torch.sum, torch.mean)]
        items.append({"context": context, "endings": endings, "label": best[len(items) % 3 == 0]})
        right += np.array(best) == items[-1]["label"]
    (c.folder / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    scored = c.run("eval", run, "--choices", c.folder / "items.jsonl")
    gaps = np.array([scored["accuracy"], scored["accuracy_per_token"]]) - right / len(items)
    c.check("multiple-choice accuracy", float(np.abs(gaps).max()), 0)


def compare_random(c: Comparison, name: str) -> None:
    # The data is exactly one step's windows, so that every step sees them all, however they are shuffled.
    tokens = np.random.default_rng(0).integers(VOCAB, size=MICROBATCHES * MICROBATCH_SIZE * CONTEXT + 1)
    tokens.astype("<u2").tofile(c.folder / "tokens.bin")
    windows = torch.tensor(tokens).unfold(0, CONTEXT + 1, CONTEXT)
    settings: dict[str, Any] = {
        "model": {"from": "source", "context": CONTEXT},
        "data": {"train": "tokens.bin", "format": "uint16", "holdout": 0},
        "train": {"microbatches": MICROBATCHES, "microbatch_size": MICROBATCH_SIZE, "head_chunk": 32},
    }
    model = random_model(name)
    model.save_pretrained(c.folder / "source", max_shard_size="100KB")
    model = model.double()

    # With beta1 at 0, Adam's first moment is the gradient.
    first = c.train("first", settings | {"train.steps": 1, "optimizer": {"beta1": 0, "clip": 0}})
    loss = token_losses(model, windows).mean()
    loss.backward()
    c.check("loss", abs(first["train_loss"] - loss.item()), 1e-5)
    gradients = in_our_layout(model, lambda p: p.grad)
    c.check(
        "gradient, worst tensor, relative", worst_relative(stored(c.folder / "first", 1, "adam/m"), gradients), 1e-4
    )
    check_adamw(c, model, windows, settings)
    check_inference(c, windows)

    check_round_trip(c, c.folder / "source", c.folder / "first", "F32, sharded")
    for dtype, label in ((torch.bfloat16, "BF16"), (torch.float16, "F16")):
        random_model(name).to(dtype).save_pretrained(c.folder / f"source-{label}")
        c.train(label, settings | {"model": {"from": f"source-{label}", "context": CONTEXT}, "train.steps": 0})
        check_round_trip(c, c.folder / f"source-{label}", c.folder / label, label)


def compare_settings(c: Comparison) -> None:
    tokens = np.random.default_rng(0).integers(VOCAB, size=2 * CONTEXT + 1)
    np.save(c.folder / "tokens.npy", tokens)
    for number, (name, change) in enumerate(SETTINGS):
        folder = c.folder / str(number)
        random_model(name).save_pretrained(folder)
        (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
        c.run("export", folder, "--out", folder / "again")
        ours = c.run("eval", folder, "--data", c.folder / "tokens.npy", "--context", CONTEXT)["loss"]
        models = (
            transformers.AutoModelForCausalLM.from_pretrained(each).double().eval()
            for each in (folder, folder / "again")
        )
        theirs = [
            token_losses(model, torch.tensor(tokens).unfold(0, CONTEXT + 1, CONTEXT)).mean().item() for model in models
        ]
        c.check(f"{name} with {', '.join(change)}"[:57], max(abs(ours - loss) for loss in theirs), 1e-5)


def compare_published(c: Comparison, name: str, text: Path) -> None:
    context, scored_windows = 256, 2
    source = Path(name)
    if not source.is_dir():
        source = Path(transformers.utils.cached_file(name, "model.safetensors")).parent
        transformers.AutoConfig.from_pretrained(name)
    (c.folder / "text.txt").write_text(text.read_text()[:60_000])
    tokenize = [sys.executable, str(ROOT / "tools/tokenize_data.py"), "--tokenizer", name]
    subprocess.run([*tokenize, "--out", c.folder / "text", c.folder / "text.txt"], check=True, capture_output=True)
    tokens = np.fromfile(c.folder / "text-00000.bin", dtype="<u2", offset=1024)
    held_out = tokens[: scored_windows * context + 1]
    held_out.tofile(c.folder / "validation.bin")
    tokens[len(held_out) :].tofile(c.folder / "train.bin")

    model = transformers.AutoModelForCausalLM.from_pretrained(source).double().eval()
    with torch.no_grad():
        theirs = (
            token_losses(model, torch.tensor(held_out.astype(np.int64)).unfold(0, context + 1, context)).mean().item()
        )
    del model
    before = c.run("eval", source, "--data", c.folder / "validation.bin", "--format", "uint16", "--context", context)[
        "loss"
    ]
    c.check(f"loss {before:.6f} against transformers' {theirs:.6f}", abs(before - theirs), 1e-3)
    settings = {
        "model": {"from": str(source), "context": context},
        "data": {"train": "train.bin", "validation": "validation.bin", "format": "uint16"},
        "train": {"steps": 4, "microbatches": 1},
        "optimizer": {"lr": 5e-5, "warmup_steps": 2},
    }
    after = c.train("tuned", settings)["validation_loss"]
    c.check(f"held-out loss after 4 steps of fine-tuning, {after:.4f}, rises by", after - before, -0.01)
    check_round_trip(c, source, c.folder / "tuned", "as published")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lockstep", type=Path, default=ROOT / "build/release/lockstep")
    parser.add_argument("--published", metavar="NAME", help="a Hugging Face name or folder, of under 65,536 tokens")
    parser.add_argument("--text", type=Path, help="real text for --published")
    arguments = parser.parse_args()
    if bool(arguments.published) != bool(arguments.text):
        parser.error("--published and --text go together")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not arguments.published:
        torch.set_num_threads(1)  # Such small models only make threads wait for each other.
    failures: list[str] = []
    for name in [arguments.published] if arguments.published else [*MODELS, "settings"]:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            comparison = Comparison(arguments.lockstep, Path(folder), failures)
            if arguments.published:
                compare_published(comparison, name, arguments.text)
            elif name == "settings":
                compare_settings(comparison)
            else:
                compare_random(comparison, name)
    print(f"{len(failures)} checks out of bounds")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
