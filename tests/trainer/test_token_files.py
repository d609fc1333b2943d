"""Token files in every format, written here from the formats' descriptions."""

import gzip
import os
import resource
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import DRILL, ROOT, command, lockstep, log, train

TOKENS = np.random.default_rng(0).integers(1, 256, size=5000)
SHORT = ["train.steps=3"]


def write_llmc(path, tokens, wide=False):
    header = struct.pack("<3i", *((20240801, 7) if wide else (20240520, 1)), len(tokens)).ljust(1024, b"\0")
    Path(path).write_bytes(header + tokens.astype("<u4" if wide else "<u2").tobytes())


def write_megatron(prefix, tokens, dtype="<u2"):
    lengths = np.array([len(part) for part in np.array_split(tokens, 7)])
    pointers = (np.cumsum(lengths) - lengths) * np.dtype(dtype).itemsize
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, {"<u2": 8, "<i4": 4}[dtype], 7, 8)
    arrays = [lengths.astype("<i4"), pointers.astype("<i8"), np.arange(8, dtype="<i8")]
    Path(f"{prefix}.idx").write_bytes(header + b"".join(array.tobytes() for array in arrays))
    tokens.astype(dtype).tofile(f"{prefix}.bin")


def test_every_format_and_sharding_of_the_same_tokens_gives_the_same_bits():
    TOKENS.astype("u1").tofile("bytes.txt")
    TOKENS.astype("<u2").tofile("narrow.bin")
    TOKENS.astype("<u4").tofile("wide.bin")
    write_llmc("llmc.bin", TOKENS)
    write_llmc("llmc-wide.bin", TOKENS, wide=True)
    write_megatron("megatron", TOKENS)
    write_megatron("megatron-wide", TOKENS, "<i4")
    for name, array in {
        "u1": TOKENS.astype("u1"),
        "big": TOKENS.astype(">i4"),
        "rows": TOKENS.reshape(50, 100),
    }.items():
        np.save(f"{name}.npy", array)
    Path("marked.txt").write_bytes(b"\xef\xbb\xbf" + TOKENS.astype("u1").tobytes())
    Path("many [é]").mkdir()
    for index, part in enumerate(np.array_split(TOKENS, 1500)):
        write_llmc(f"many [é]/{index:04}.bin", part, wide=index % 2)
    expected = train("text", *SHORT, "data.train=bytes.txt")["state"]
    for index, (path, form) in enumerate(
        [("narrow.bin", "uint16"), ("wide.bin", "uint32"), ("llmc.bin", "auto"), ("llmc-wide.bin", "llmc")]
        + [
            ("u1.npy", "auto"),
            ("big.npy", "uint32"),
            ("rows.npy", "npy"),
            ("marked.txt", "auto"),
            ("megatron.bin", "uint16"),
        ]
        + [(name, "auto") for name in ("megatron", "megatron.idx", "megatron.*", "megatron-wide.bin", "many [é]/*.bin")]
    ):
        assert train(f"run{index}", *SHORT, f"data.train={path}", f"data.format={form}")["state"] == expected, path


def cut(path, count):
    os.truncate(path, os.path.getsize(path) - count)


BAD_FILES = {
    "llmc.bin: is cut short at byte 11014": lambda: (write_llmc("llmc.bin", TOKENS), cut("llmc.bin", 10)),
    "llmc.bin: the token at byte 1034 is 256": lambda: write_llmc("llmc.bin", np.insert(TOKENS, 5, 256)),
    "llmc.bin ends at token 20, and one sequence needs 33": lambda: write_llmc("llmc.bin", TOKENS[:20]),
    "llmc.bin: is an llm.c evaluation file": lambda: Path("llmc.bin").write_bytes(
        struct.pack("<256i", 20240522, *[1] * 255)
    ),
    "m.bin: is cut short at byte 9998": lambda: (write_megatron("m", TOKENS), cut("m.bin", 2)),
    "m.idx: is cut short at byte 174": lambda: (write_megatron("m", TOKENS), cut("m.idx", 8)),
    "m.bin: the token at byte 0 is -1": lambda: write_megatron("m", np.insert(TOKENS, 0, -1), "<i4"),
    "plain.bin: is not UTF-8 text, and has no header": lambda: TOKENS.astype("<u2").tofile("plain.bin"),
    "*.bin: matches no file": lambda: None,
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_stops_all_ranks_with_one_error_before_anything_is_written(message):
    BAD_FILES[message]()
    done = train("run", "data.train=*.bin", ranks=3, code=2)
    assert message in done.err and done.err.count("error:") == 1
    assert not Path("run").exists()


def test_a_bad_token_that_one_rank_meets_later_stops_all_of_them():
    tokens = np.ones(5_000_000, dtype="<u2")
    # Everywhere between two of the places that are sampled at the start.
    tokens[10_000:300_000] = 999
    tokens.tofile("big.bin")
    done = train("run", "data.train=big.bin", "data.format=uint16", "data.holdout=0", ranks=3, code=2)
    assert "big.bin: the token at byte" in done.err and "is 999" in done.err and done.err.count("error:") == 1
    assert lockstep("inspect", "run")["verdict"] == "clean"


def test_a_corpus_beyond_32_bits_is_read_to_its_end_in_little_memory():
    with open("huge.bin", "wb") as file:
        file.truncate(2 * 9_000_000_000)
        file.seek(2 * (9_000_000_000 - 1000))
        file.write(TOKENS[:1000].astype("<u2").tobytes())
    arguments = ["data.train=huge.bin", "data.format=uint16", f"data.holdout={1000.5 / 9e9}", *SHORT]
    job = subprocess.Popen(command("train", DRILL, *arguments, "--out", "run"), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0 and usage.ru_maxrss < 400 * 1024
    TOKENS[:1000].astype("u1").tofile("tail.txt")
    assert lockstep("eval", "run")["loss"] == lockstep("eval", "run", "--data", "tail.txt", "--format", "text")["loss"]


def test_the_gpt2_124m_example_takes_a_step():
    write_llmc("tokens.bin", TOKENS[:100] * 190)
    smaller = ["train.microbatches=1", "train.microbatch_size=1", "model.context=64", "model.layers=1", "--until", 1]
    train(
        "run", "data.train=tokens.bin", "data.validation=tokens.bin", *smaller, config=ROOT / "configs/gpt2-124m.yaml"
    )
    assert log("run")[0]["loss"] == pytest.approx(np.log(50257), abs=0.5)


@pytest.mark.parametrize(
    ("name", "form", "write", "message"),
    [
        ("t.npy", "uint16", lambda: np.save("t.npy", TOKENS), "a .npy header at byte 0, with tokens of 64 bits"),
        ("t.npy", "text", lambda: np.save("t.npy", TOKENS.astype("u1")), "data.format says text"),
        ("t.npy", "auto", lambda: np.save("t.npy", TOKENS * 1.0), "an array of '<f8'"),
        ("t.npy", "auto", lambda: np.save("t.npy", TOKENS.reshape(50, 100).T), "fortran_order"),
        ("t.npy", "auto", lambda: (np.save("t.npy", TOKENS), cut("t.npy", 8)), "is cut short"),
        ("t.npz", "uint16", lambda: np.savez("t.npz", TOKENS), "a zip archive"),
        ("t.gz", "text", lambda: Path("t.gz").write_bytes(gzip.compress(b"text")), "compressed with gzip"),
        (
            "m.bin",
            "uint16",
            lambda: write_megatron("m", TOKENS, "<i4"),
            "a Megatron index beside it, with tokens of 32",
        ),
        ("t.bin", "npy", lambda: TOKENS.tofile("t.bin"), "does not begin a .npy file"),
        ("t.bin", "uint16", lambda: TOKENS.astype("<u4").tofile("t.bin"), "set data.format to uint32"),
        ("t.bin", "uint32", lambda: TOKENS.tofile("t.bin"), "its tokens are wider"),
        ("t.txt", "uint16", lambda: Path("t.txt").write_text("Some words. " * 100), "begins with plain text"),
        ("t.txt", "auto", lambda: Path("t.txt").write_text("version https://git-lfs.example\n" * 9), "Git LFS pointer"),
    ],
)
def test_what_a_file_says_of_itself_wins(name, form, write, message):
    write()
    assert message in train("run", *SHORT, f"data.train={name}", f"data.format={form}", "model.vocab=65536", code=2).err


def test_thousands_of_files_need_only_a_few_descriptors():
    for index, part in enumerate(np.array_split(TOKENS, 2000)):
        write_llmc(f"{index:04}.bin", part)
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))}
    assert train("few", *SHORT, "data.train=*.bin", **few)["state"] == train("run", *SHORT, "data.train=*.bin")["state"]


def test_text_that_is_read_as_bytes_for_a_large_vocabulary_is_warned_of():
    Path("t.txt").write_text("Some words. " * 100)
    assert "byte by byte" in train("run", "train.steps=0", "data.train=t.txt", "model.vocab=5000").err
    assert "byte by byte" in lockstep("eval", "run", "--data", "t.txt").err
    assert "warning" not in lockstep("eval", "run", "--data", "t.txt", "--format", "text").err
