"""A seal is no secret, so a file that has a good one may still have been made to lead elsewhere."""

import os
import shutil
from pathlib import Path

import h5py
import pytest
import xxhash

from harness import ROOT, checkpoint, lockstep

NAME = "weights/layer.0.mlp.up.weight"


def reseal(path):
    data, total = Path(path).read_bytes(), 0
    for start in range(512, len(data), 1 << 18):
        total = xxhash.xxh3_64_intdigest(data[start : start + (1 << 18)], seed=total)
    seal = f"lockstep seal\nbytes {len(data)}\nxxh3 {total:016x}\n".encode()
    Path(path).write_bytes(seal.ljust(512, b"\0") + data[512:])


def virtual(file, values):
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    layout[...] = h5py.VirtualSource(os.path.abspath("outside.h5"), NAME, values.shape)
    return file.create_virtual_dataset(NAME, layout)


def link(to):
    def make(file, values):
        file["elsewhere"] = values
        file[NAME] = to

    return make


FORGERIES = {
    "external link": link(h5py.ExternalLink("../../outside.h5", NAME)),
    "soft link": link(h5py.SoftLink("/elsewhere")),
    "external storage": lambda file, values: file.create_dataset(NAME, data=values, external=os.path.abspath("raw")),
    "virtual dataset": virtual,
}


@pytest.fixture(autouse=True)
def runs(in_a_fresh_folder):
    for run in ("healed", "sharded"):
        shutil.copytree(ROOT / "tests/fixtures/v1" / run, run)
    shutil.copy(checkpoint("healed", 6), "outside.h5")


@pytest.mark.parametrize("kind", FORGERIES)
def test_a_tensor_that_lies_elsewhere_is_refused_although_its_values_are_right(kind):
    path = checkpoint("healed", 6)
    reseal(path)
    assert lockstep("inspect", path)["verdict"] == "clean"
    with h5py.File(path, "r+") as file:
        values, attributes = file[NAME][()], dict(file[NAME].attrs)
        del file[NAME]
        if (made := FORGERIES[kind](file, values)) is not None:
            made.attrs.update(attributes)
    reseal(path)
    with h5py.File(path) as file:
        assert (file[NAME][()] == values).all()
    assert NAME in lockstep("inspect", path, code=13)["problems"][0]


@pytest.mark.parametrize("kind", ["link", "folder", "symbolic link"])
def test_parts_lie_beside_their_root(kind):
    path = checkpoint("sharded", 6)
    [parts] = path.parent.glob("step-00000006.*.parts")
    shutil.copytree(parts, "other.parts")
    with h5py.File(path, "r+") as file:
        if kind == "link":
            del file[NAME]
            file[NAME] = h5py.ExternalLink("../../outside.h5", "/" + NAME)
        if kind == "folder":
            file.attrs["parts_folder"] = "../../other.parts"
    if kind == "symbolic link":
        shutil.rmtree(parts)
        parts.symlink_to("../../other.parts")
    reseal(path)
    problem = lockstep("inspect", path, code=13)["problems"][0]
    assert str(path) in problem and kind in problem
