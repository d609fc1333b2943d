"""Text in a model's own tokens, and models by name. These need LOCKSTEP_TORCH_PYTHON."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import checkpoint, lockstep, train

PYTHON = os.environ.get("LOCKSTEP_TORCH_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs PyTorch and transformers: set LOCKSTEP_TORCH_PYTHON")
TEXT = "".join(f"the sum of {a} and {a} is {2 * a}, naïvely\n" for a in range(150))
MAKE = """
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
t = Tokenizer(models.BPE())
t.pre_tokenizer, t.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
t.train(["text.txt"], trainers.BpeTrainer(vocab_size=300, special_tokens=["<s>", "</s>"]))
t.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
t.save("source/tokenizer.json")
print([t.encode(text).ids for text in (open("text.txt").read(), "the sum</s> of")])
"""
TUNE = ["model.from=source", "model.context=16", "data.train=text.txt", "data.holdout=0.1", "train.steps=4"]


def python(script, *arguments):
    return json.loads(subprocess.run([PYTHON, "-c", script, *arguments], capture_output=True, check=True).stdout)


@pytest.fixture(autouse=True)
def with_python(monkeypatch, tmp_path):
    monkeypatch.setenv("LOCKSTEP_PYTHON", PYTHON)
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


@pytest.fixture
def ids():
    """Makes a folder whose tokenizer begins each text with a token, and gives the ids of TEXT and of a prompt."""
    Path("text.txt").write_text(TEXT)
    Path("empty.yaml").write_text("seed: 1")
    train("parent", "model.family=llama", "model.vocab=300", "train.steps=2")
    lockstep("export", "parent", "--out", "source")
    Path("source/generation_config.json").write_text('{"eos_token_id": [1]}')
    return python(MAKE)


def test_text_trains_as_its_tokens_and_the_run_keeps_its_tokenizer(ids):
    np.array([*ids[0], 1], "<u2").tofile("tokens.bin")
    right = train("right", *TUNE[:2], *TUNE[3:], "data.train=tokens.bin", "data.format=uint16", config="empty.yaml")[
        "state"
    ]
    Path("text.txt").write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    train("run", *TUNE, "--until", 2, config="empty.yaml", ranks=2)
    for gone in ("source", ".cache"):
        shutil.rmtree(gone)
    assert train("run", *TUNE, config="empty.yaml")["state"] == right
    assert lockstep("triage", "run")["verdict"] == "clean"
    assert lockstep("sample", "run", "--prompt", "the sum</s> of", "--length", 5)["prompt"] == ids[1]
    lockstep("export", "run", "--out", "out")
    assert lockstep("eval", "out", "--data", "text.txt")["tokens"] == len(ids[0])

    train("second", "model.from=run", *TUNE[1:], config="empty.yaml")
    assert lockstep("eval", checkpoint("second", 0))["loss"] == lockstep("eval", "run")["loss"]
    assert lockstep("triage", "second")["verdict"] == "clean"


def test_a_run_that_read_its_text_as_bytes_goes_on_so(ids):
    as_bytes = train("bytes", *TUNE, "data.format=text", config="empty.yaml")["state"]
    Path("source/tokenizer.json").rename("aside")
    train("run", *TUNE, "--until", 2, config="empty.yaml")
    Path("aside").rename("source/tokenizer.json")
    assert train("run", *TUNE, config="empty.yaml")["state"] == as_bytes
    assert lockstep("triage", "run")["verdict"] == "clean"


def test_bad_text_and_a_missing_python_are_named(ids, infer):
    Path("text.txt").write_bytes(TEXT.encode("latin-1"))
    assert "text.txt:1: byte 28 is not UTF-8" in train("run", *TUNE, config="empty.yaml", code=2).err
    env = {"LOCKSTEP_PYTHON": "no-such-python"}
    assert "LOCKSTEP_PYTHON" in lockstep("sample", "source", "--prompt", "the", env=env, code=2).err
    done = infer([{"id": 1, "prompt_ids": [0], "length": 2}, {"id": 2, "prompt": "the"}], model="source", env=env)
    assert done.answers[1]["text"] is None and "needs Python" in done.answers[2]["error"]


def test_a_folder_whose_text_transformers_would_read_otherwise_is_warned_of(ids):
    def warnings(name, text):
        Path("source", name).write_text(text)
        Path("text.txt").touch()
        return "".join(re.findall("warning: .*", lockstep("eval", "source", "--data", "text.txt").err))

    assert warnings("tokenizer_config.json", '{"split_special_tokens": false, "add_prefix_space": null}') == ""
    assert "split_special_tokens=true" in warnings("tokenizer_config.json", '{"split_special_tokens": true}')
    assert warnings("tokenizer_config.json", "{") == ""
    assert "token 99, which is no special" in warnings("generation_config.json", '{"eos_token_id": 99}')
    assert "they run together" in warnings("generation_config.json", "{}")
    Path("half.jsonl").write_text('{"text": "the"}\n{"text": "a\\ud83d"}')
    assert "half.jsonl:2: character 2" in lockstep("eval", "source", "--data", "half.jsonl", code=2).err


def test_other_text_of_the_same_size_and_date_is_tokenized_again(ids):
    losses = set()
    for text in (TEXT, TEXT.replace("sum", "mus")):
        Path("text.txt").write_text(text)
        os.utime("text.txt", (0, 0))
        losses.add(lockstep("eval", "source", "--data", "text.txt")["loss"])
    assert len(losses) == 2


def test_an_export_that_has_lost_its_tokenizer_says_so(ids):
    train("run", *TUNE, config="empty.yaml")
    shutil.copy(checkpoint("run", 4), "alone.h5")
    for gone in ("run", "source"):
        shutil.rmtree(gone)
    assert "gets none" in lockstep("export", "alone.h5", "--out", "out").err


GREEDY = """
import json, sys, torch, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
answers = []
for prompt in json.loads(sys.argv[2]):
    given = tokenizer(prompt, return_tensors="pt")
    new = model.generate(**given, do_sample=False, max_new_tokens=24)[0, given.input_ids.shape[1] :]
    answers.append([new.tolist(), tokenizer.decode(new)])
print(json.dumps(answers))
"""


@pytest.mark.busy
@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_greedy_answers_of_a_hub_model_are_those_of_transformers(infer, name):
    chat = "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"
    prompts = ["Once upon a time", "Übersetzung: 你好", chat]
    try:
        theirs = python(GREEDY, name, json.dumps(prompts))
    except subprocess.CalledProcessError:
        pytest.skip(f"{name} cannot be downloaded")
    done = infer([{"id": i, "prompt": p, "length": 24, "temperature": 0} for i, p in enumerate(prompts)], model=name)
    assert [[done.answers[i]["tokens"], done.answers[i]["text"]] for i in range(3)] == theirs
    assert lockstep("sample", name, "--prompt", prompts[1], "--length", 24, "--temperature", 0)["text"] == theirs[1][1]
