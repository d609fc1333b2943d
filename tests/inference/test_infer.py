"""What infer answers, and what it makes of its input."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, command, lockstep, log, train

REQUESTS = [
    {
        "id": i,
        "prompt": "12+34=46\n5+"[: 1 + i],
        "length": 3 + i,
        "temperature": i % 3 / 2,
        "top_k": i % 4 * 3,
        "seed": i,
    }
    for i in range(12)
]


def logits_of(run):
    return {e["request"]: e["digest"] for step in log(run) for e in step["microbatches"]}


@pytest.mark.parametrize(
    "keys",
    [[], ["train.precision=bf16", "train.math=hopper"], ["train.precision=fp16"]],
    ids=["fp32", "hopper", "fp16"],
)
def test_answers_have_the_same_bits_for_any_batch_order_rank_count_and_page(infer, keys):
    first = infer(REQUESTS, *keys, "infer.batch=1", out="first")
    assert [len(first.tokens[i]) for i in range(12)] == [3 + i for i in range(12)]
    for number, (more, ranks) in enumerate(
        [(["infer.page=1"], 1), (["infer.batch=5", "infer.page=7", "infer.cache=40"], 3), (["guard.shadow=1"], 2)]
    ):
        done = infer(REQUESTS[:: -1 if number % 2 else 1], *keys, *more, ranks=ranks, out=f"other{number}")
        assert done.tokens == first.tokens and logits_of(f"other{number}") == logits_of("first")
        assert len({line["device"] for line in done.lines}) == ranks and not done.summary["incidents"]
    assert all(line["verified"] for line in done.lines) and not any(line["verified"] for line in first.lines)
    assert lockstep("triage", "other1")["verdict"] == lockstep("inspect", "other1")["verdict"] == "clean"


def test_an_answer_is_the_sample_with_the_same_options(infer, model):
    sample = lockstep("sample", model, "--prompt", "12+3", "--length", 20, "--seed", 4, "--top-k", 9)
    [line] = infer([{"id": "a", "prompt": "12+3", "length": 20, "seed": 4, "top_k": 9}]).lines
    assert (line["tokens"], line["text"]) == (sample["tokens"], sample["text"])


def test_a_long_sample_goes_on_as_the_first_release_did():
    shutil.copytree(ROOT / "tests/fixtures/v1/healed", "run")
    words = ["sample", "run", "--prompt-ids", "1,2,3", "--length", 14, "--seed", 3]
    assert (
        lockstep(*words)["tokens"]
        == lockstep(*words, "--verify", ranks=2)["tokens"]
        == [17, 3, 6, 33, 59, 31, 2, 49, 15, 4, 2, 54, 28, 51]
    )


BAD = {
    "{": "not valid JSON",
    "[1]": "a JSON object",
    '{"prompt": "1"}': "needs an 'id'",
    '{"id": 1, "prompt": "1", "prompt": "2"}': 'the key "prompt" twice',
    '{"id": 2}': "either 'prompt' or 'prompt_ids'",
    '{"id": 3, "prompt_ids": [256]}': "token 256",
    '{"id": 4, "prompt_ids": ["1"]}': "a token id must be",
    '{"id": 5, "prompt": "1", "length": 32}': "more than the 32 tokens",
    '{"id": 6, "prompt": "1", "temprature": 1}': "did you mean 'temperature'",
    '{"id": 7, "prompt": "1", "temperature": -1}': "'temperature' must be",
    '{"id": 8, "prompt": "1", "length": 2.5}': "'length' must be",
    '{"id": 9, "prompt": "' + "1" * 3_000_000 + '"}': "1048576 bytes at most",
}


def test_a_bad_request_gets_its_own_error_and_the_rest_go_on(infer):
    good = '{"id": "<b>", "prompt": "1", "length": 2.0, "seed": null}'
    done = infer(
        ["\ufeff" + good + "\r", *BAD, "", {"id": "none", "prompt": "", "length": 0}, {"id": "last", "prompt": "1"}],
        ranks=2,
    )
    errors = [line["error"] for line in done.lines if "error" in line]
    for number, (error, cause) in enumerate(zip(errors, BAD.values(), strict=True), 2):
        assert error.startswith(f"requests.jsonl:{number}: ") and cause in error
    assert [len(done.tokens[key]) for key in ("<b>", "none", "last")] == [2, 0, 31] and "error" in done.answers[5]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_pipe_gets_each_answer_before_it_sends_the_next(model, ranks):
    words = command("infer", model, "--requests", "-", "--out", "run", ranks=ranks)
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        for number in range(3):
            print(json.dumps({"id": number, "prompt": "1+", "length": 3}), file=job.stdin, flush=True)
            assert json.loads(job.stdout.readline())["id"] == number
        job.send_signal(signal.SIGTERM) if ranks == 1 else job.stdin.close()
        assert job.wait(60) == (75 if ranks == 1 else 0)
    assert lockstep("inspect", "run")["step"] == 3


def test_memory_does_not_grow_with_the_requests_that_wait(model):
    def peak_kib(count):
        Path("many").write_text((json.dumps({"id": "x" * 2000, "prompt": "1", "length": 1}) + "\n") * count)
        words = command("infer", model, "--requests", "many", "--out", f"run{count}")
        return os.wait4(subprocess.Popen(words, stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss

    assert peak_kib(15_000) < peak_kib(500) + 8_000


def test_a_run_goes_on_only_with_its_own_weights(infer, model):
    for _ in range(2):
        infer(REQUESTS[:2], out="run")
    assert lockstep("triage", "run", "--steps", "2")["steps"] == [[2, 2]]
    train("other", "model.family=llama", "model.key_heads=1", "train.steps=1")
    assert "other weights" in infer([], out="run", model="other", code=2).err
    assert "another precision" in infer([], "train.precision=bf16", out="run", code=2).err
    assert "holds a training run" in infer([], out="other", code=2).err
    assert "holds a run of lockstep infer" in train("run", code=2).err
    assert lockstep("triage", "run", "--model", "other", code=12)["verdict"] == "incomparable"


def test_a_run_of_the_first_format_opens_and_replays():
    shutil.copytree(ROOT / "tests/fixtures/infer-v1", "run")
    [finding] = lockstep("triage", "run", "--model", ROOT / "tests/fixtures/v2/healed", code=10)["findings"]
    assert (finding["device"], finding["request"], finding["op"]) == ("node1/cpu1", "b", "forward/0/mlp.up")
