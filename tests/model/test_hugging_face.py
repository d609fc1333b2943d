"""Import and export. The comparisons with PyTorch need LOCKSTEP_TORCH_PYTHON; the rest do not."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import LOCKSTEP, ROOT, SHARED, checkpoint, lockstep, needs_shared, train

TORCH_PYTHON = os.environ.get("LOCKSTEP_TORCH_PYTHON")
needs_torch = pytest.mark.skipif(not TORCH_PYTHON, reason="needs PyTorch and transformers: set LOCKSTEP_TORCH_PYTHON")
FINETUNE = ROOT / "configs/finetune.yaml"
FROM_SOURCE = ["model.from=source", "model.context=32", "data.train=builtin:sums", "train.steps=6"]


def torch_tool(name, *arguments, code=0):
    done = subprocess.run([TORCH_PYTHON, ROOT / "tools" / name, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def require_download(name):
    fetch = f"import transformers; transformers.utils.cached_file({name!r}, 'model.safetensors')"
    if subprocess.run([TORCH_PYTHON, "-c", fetch], capture_output=True).returncode != 0:
        pytest.skip(f"{name} cannot be downloaded")


@pytest.fixture
def source():
    """A small Llama as a Hugging Face folder."""
    train("parent", "model.family=llama", "model.key_heads=1", "model.tied=false", "train.steps=4")
    lockstep("export", "parent", "--out", "source")
    return Path("source")


@needs_torch
def test_every_family_matches_pytorch_in_float64():
    assert "0 checks out of bounds" in torch_tool("compare_torch.py", "--lockstep", LOCKSTEP).stdout


@needs_torch
@needs_shared
@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
@pytest.mark.busy
def test_published_weights_match_transformers_and_fine_tune(name):
    require_download(name)
    torch_tool(
        "compare_torch.py", "--lockstep", LOCKSTEP, "--published", name, "--text", SHARED / "data/tinyshakespeare.txt"
    )


@needs_torch
def test_the_tokenizer_tool_writes_shards_and_items_and_names_bad_lines():
    require_download("openai-community/gpt2")
    tool = ["tokenize_data.py", "--tokenizer", "openai-community/gpt2"]
    Path("a.txt").write_text("\ufeffHello world", encoding="utf-8")
    Path("b.jsonl").write_text('{"text": "Hello"}\r\n\r\n{"text": " world"}\r\n')
    torch_tool(*tool, "--out", "data/t", "--shard-tokens", 4, "a.txt", "b.jsonl")
    shards = [np.fromfile(shard, dtype="<u2", offset=1024).tolist() for shard in sorted(Path("data").iterdir())]
    assert shards == [[15496, 995, 50256, 15496], [50256, 995, 50256]]
    Path("items.jsonl").write_text('{"ctx": "Hello", "endings": ["world", "world world"], "label": "1"}\n')
    torch_tool(*tool, "--choices", "--out", "items.out", "items.jsonl")
    assert json.loads(Path("items.out").read_text()) == {"context": [15496], "endings": [[995], [995, 995]], "label": 1}
    assert (
        "items.jsonl:1: has no text under 'text'"
        in torch_tool(*tool, "--out", "bad/t", "a.txt", "items.jsonl", code=2).stderr
    )
    assert not list(Path("bad").iterdir())


def test_a_run_resumes_replays_and_exports_after_its_folder_is_gone(source):
    whole = train("whole", *FROM_SOURCE, config=FINETUNE)["state"]
    train("run", *FROM_SOURCE, "--until", 3, config=FINETUNE, ranks=2)
    weights = (source / "model.safetensors").read_bytes()
    shutil.rmtree(source)
    assert train("run", *FROM_SOURCE, config=FINETUNE, ranks=3)["state"] == whole
    assert lockstep("triage", "run")["verdict"] == "clean"
    lockstep("export", checkpoint("run", 0), "--out", "again")
    assert Path("again/model.safetensors").read_bytes() == weights
    assert "already holds a model" in lockstep("export", "run", "--out", "again", code=2).err


def test_other_weights_under_the_same_path_are_another_recipe(source):
    train("run", *FROM_SOURCE, "--until", 3, config=FINETUNE)
    shutil.rmtree(source)
    lockstep("export", checkpoint("parent", 0), "--out", "source")
    assert "another recipe: model.from" in train("run", *FROM_SOURCE, config=FINETUNE, code=2).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "mixtral"}, "'model_type' is \"mixtral\""),
        ({"attention_bias": True}, "'attention_bias' is true"),
        ({"hidden_act": "gelu"}, "'hidden_act' is \"gelu\""),
        ({"model_type": "mistral", "sliding_window": 8}, "does not implement sliding-window attention"),
        ({"rope_scaling": {"rope_type": "longrope", "factor": 4}}, "'rope_scaling.rope_type' is \"longrope\""),
        ({"quantization_config": {"bits": 4}}, "'quantization_config'"),
        ({"is_causal": False}, "'is_causal' is false"),
        ({"hidden_size": "wide"}, "'hidden_size' must be a size"),
        ({"num_hidden_layers": 3}, "has no tensor 'model.layers.2."),
        ({"intermediate_size": 64}, "has shape [96,32], but config.json calls for [64,32]"),
        ({"tie_word_embeddings": True}, "'lm_head.weight' differs from the token embedding"),
    ],
)
def test_a_setting_that_is_not_implemented_is_refused_by_name(source, change, message):
    (source / "config.json").write_text(json.dumps(json.loads((source / "config.json").read_text()) | change))
    assert message in train("run", *FROM_SOURCE, config=FINETUNE, code=2).err
    assert not Path("run").exists()


def test_a_cut_file_or_a_contradicting_key_is_refused(source):
    assert "model.layers (2, now 5)" in train("run", *FROM_SOURCE, "model.layers=5", config=FINETUNE, code=2).err
    for size in (50_000, 100, 3):
        os.truncate(source / "model.safetensors", size)
        assert f"cut short at byte {size}" in train("run", *FROM_SOURCE, config=FINETUNE, ranks=2, code=2).err


def test_keys_and_tensors_that_transformers_ignores_are_ignored(source):
    Path("text").write_text("1+2=3\n" * 20)
    config, loss = json.loads((source / "config.json").read_text()), lockstep("eval", source, "--data", "text")["loss"]
    ignored = {"max_sequence_length": 9, "n_special": 0, "architectures": ["LLaMAForCausalLM"], "sliding_window": 4}
    (source / "config.json").write_text(json.dumps(config | ignored))
    assert lockstep("eval", source, "--data", "text")["loss"] == loss
    (source / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    assert "no place for 9 tensors such as 'model.layers.1." in lockstep("eval", source, "--data", "text").err


def test_a_tied_model_may_keep_only_its_head():
    train("parent", "model.family=llama", "train.steps=2")
    lockstep("export", "parent", "--out", "source")
    Path("text").write_text("1+2=3\n" * 20)
    file, name = Path("source/model.safetensors"), b'"model.embed_tokens.weight"'
    file.write_bytes(file.read_bytes().replace(name, b'"lm_head.weight"'.ljust(len(name))))
    assert lockstep("eval", "source", "--data", "text")["loss"] == lockstep("eval", "parent", "--data", "text")["loss"]


@needs_torch
def test_the_tokenizer_tool_keeps_a_begin_token():
    Path("tok").mkdir()
    vocab = {word: index for index, word in enumerate(["?", "<s>", "</s>", "moss", "fern"])}
    single = [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    special = {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}}
    processor = {"type": "TemplateProcessing", "single": single, "pair": single, "special_tokens": special}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": model,
        "post_processor": processor,
        "pre_tokenizer": {"type": "Whitespace"},
    }
    Path("tok/tokenizer.json").write_text(json.dumps(tokenizer))
    Path("tok/tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "</s>"}')
    Path("docs.jsonl").write_text('{"text": "moss fern"}\n{"text": "fern"}\n')
    torch_tool("tokenize_data.py", "--tokenizer", "tok", "--out", "t", "docs.jsonl")
    assert np.fromfile("t-00000.bin", dtype="<u2", offset=1024).tolist() == [1, 3, 4, 2, 1, 4, 2]
