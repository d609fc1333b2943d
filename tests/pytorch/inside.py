"""Checks that need PyTorch in their own process. On several ranks they are of the sums."""

import collections
import dataclasses
import functools
import os
from pathlib import Path

import numpy
import torch
import torch.distributed as dist
from torch import nn

import lockstep
from lockstep import collectives, digest, run, trees

Pair = collections.namedtuple("Pair", "x y")


@dataclasses.dataclass(frozen=True)
class Sample:
    text: str
    pair: Pair


def refusal(work):
    run.Run.attached = False
    try:
        work()
    except lockstep.Refused as error:
        return str(error)
    raise AssertionError("it was not refused")


def by_definition(words, first):
    """docs/numerics.md, in Python's own integers."""
    total = 0
    for index, word in enumerate(words, first + 1):
        x = (index * 0x9E3779B97F4A7C15) % 2**64 ^ word
        for factor in (0xD2511F52, 0xCD9E8D56, 0xA54FF53A):
            x ^= (x % 2**32) * factor
            x = (x << 32) % 2**64 | x >> 32
        total += x
    return (total + 2**63) % 2**64 - 2**63


def check_digests():
    for dtype in (torch.int8, torch.bfloat16, torch.float32, torch.float64):
        tensor = (torch.randn(7, 19) * 50).to(dtype).T
        width = tensor.element_size()
        words = tensor.contiguous().view(-1).view(digest.WORDS[width])
        right = by_definition([word % 2 ** (8 * width) for word in words.tolist()], 2**40)
        assert digest.digest([tensor], 2**40) == right == digest.digest_by_ops(words, torch.tensor(2**40))


def check_trees():
    table = torch.arange(60.0).view(6, 10)
    tensors = [table[1:, 3:8], table.T, table[:1].expand(4, 10), torch.empty(0, 3), torch.tensor(True)]
    others = [numpy.arange(6).reshape(2, 3), numpy.float32(0.1), b"\0", float("inf"), collections.Counter("aab")]
    batch = {"tensors": tensors, 7: Sample("é", Pair(others, None))}
    trees.write_trees(Path("batch"), {"batch": trees.Frozen.of(batch, "the batch")})
    back = trees.read_trees(Path("batch"))["batch"].thaw(torch.device("cpu"))
    assert repr(back) == repr(batch)
    assert [(t.stride(), t.data_ptr() % 64) for t in back["tensors"]] == [
        (t.stride(), t.data_ptr() % 64) for t in tensors
    ]
    assert "the batch['x'][1] is a object" in refusal(lambda: trees.Frozen.of({"x": [0, object()]}, "the batch"))
    forged = trees.Frozen({"map": [], "class": "subprocess:Popen"})
    assert "no container" in refusal(lambda: forged.thaw(torch.device("cpu")))


def check_refusals():
    def parts():
        model = nn.Linear(2, 2)
        return model, torch.optim.SGD(model.parameters(), 0.1)

    def loop(folder, updates, zeroes):
        model, optimizer = parts()
        for _ in lockstep.attach(model, optimizer, folder).steps(range(3)):
            model(torch.ones(2)).sum().backward()
            for _ in range(updates):
                optimizer.step()
            if zeroes:
                optimizer.zero_grad()

    def with_a_second_optimizer(folder, is_declared):
        model = nn.Linear(2, 2)
        first, second = (torch.optim.Adam([p]) for p in model.parameters())
        for _ in lockstep.attach(model, first, folder, also=[second] * is_declared).steps(range(2)):
            model(torch.ones(2)).sum().backward()
            second.step()
            first.step()
            model.zero_grad()

    assert "that the model lacks" in refusal(lambda: lockstep.attach(parts()[0], parts()[1], "run"))
    assert "also[0]" in refusal(lambda: lockstep.attach(*parts(), "run", also=[3]))
    assert "checkpoint_every=0" in refusal(lambda: lockstep.attach(*parts(), "run", checkpoint_every=0))
    assert "the run's folder" in refusal(lambda: lockstep.attach(*parts()))
    assert "last one's gradients" in refusal(lambda: loop("kept", 0, False))
    assert "once at most" in refusal(lambda: loop("twice", 2, True))
    assert "add it to also" in refusal(lambda: with_a_second_optimizer("undeclared", False))
    run.Run.attached = False
    with_a_second_optimizer("declared", True)


def check_sums():
    dist.init_process_group("gloo")
    rank, world = dist.get_rank(), dist.get_world_size()
    model = nn.Linear(5, 1, bias=False)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    assert "DistributedDataParallel" in refusal(lambda: lockstep.attach(model, optimizer, "run"))
    hooked = nn.parallel.DistributedDataParallel(nn.Linear(1, 1))
    hooked.register_comm_hook(None, lambda state, bucket: None)
    assert "its own" in refusal(lambda: lockstep.attach(hooked, torch.optim.SGD(hooked.parameters(), 0.1), "run"))

    wrapped = nn.parallel.DistributedDataParallel(model)
    values = [torch.randn(1001, generator=torch.Generator().manual_seed(r)) for r in range(world)]
    total = functools.reduce(torch.add, values)
    right = collectives.add_in_order
    try:
        for step, _ in lockstep.attach(wrapped, optimizer, "run").steps(range(3)):
            if step == 2 and rank == 1:
                # An adder that errs once gives every rank the same wrong sum, which no replica can notice.
                errors = iter([1.0])
                collectives.add_in_order = lambda *pieces, e=errors: right(*pieces).add_(next(e, 0.0))
            wrapped(values[rank][:5]).backward()
            dist.all_reduce(own := values[rank].clone())
            collectives.GATHERED_BY_PAIRS.clear()
            dist.all_reduce(as_on_gpus := values[rank].clone())
            dist.all_reduce(narrow := values[rank].bfloat16())
            collectives.GATHERED_BY_PAIRS.add("cpu")
            assert narrow.equal(functools.reduce(torch.add, [each.bfloat16().float() for each in values]).bfloat16())
            assert own.equal(total) and as_on_gpus.equal(total)
            assert model.weight.grad[0].equal(total[:5] / world) == (step == 1)
            optimizer.step()
            optimizer.zero_grad()
    except SystemExit as stop:
        assert (step, stop.code) == (2, 12)
    else:
        raise AssertionError("the job went on")


for check in [check_sums] if "RANK" in os.environ else [check_digests, check_trees, check_refusals]:
    check()
print("checked")
