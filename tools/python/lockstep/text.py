"""Text as a model's tokens, and models by their hub names.

The lockstep command carries this file, runs it with the user's Python, and sends it lines of JSON on descriptor 3.
So it imports nothing of this package.
"""

import gzip
import json
import os
import socket
import struct
import sys
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

HEADER_BYTES = 1024
# A large text is tokenized in pieces of about this many characters.
PIECE_CHARACTERS = 1 << 20


class BadInputError(Exception):
    pass


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Each line with its place."""
    with gzip.open(path, "rb") if path.suffix == ".gz" else path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            try:
                line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
            except UnicodeDecodeError as error:
                raise BadInputError(f"{path}:{number}: byte {error.start + 1} is not UTF-8") from None
            if "\0" in line:
                raise BadInputError(f"{path}:{number}: holds a zero byte, so it is not UTF-8 text")
            yield f"{path}:{number}", line


def records_of(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, line in lines_of(path):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise BadInputError(f"{place}: not valid JSON: {error.msg}") from None
        if not isinstance(record, dict):
            raise BadInputError(f"{place}: expected a JSON object on each line")
        yield place, record


def pieces_of(path: Path, field: str) -> Iterator[tuple[str, bool]]:
    """Pieces of text, each with whether it ends a document."""
    if Path(path.name.lower().removesuffix(".gz")).suffix in (".jsonl", ".ndjson", ".json"):
        for place, record in records_of(path):
            if not isinstance(record.get(field), str):
                raise BadInputError(f"{place}: has no text under '{field}'; it has {list(record)}")
            try:
                record[field].encode()
            except UnicodeEncodeError as error:
                raise BadInputError(f"{place}: character {error.start + 1} is half of a surrogate pair") from None
            yield record[field], True
        return
    lines: list[str] = []
    size = 0
    for _, line in lines_of(path):
        # No byte-level tokenizer joins a lone line break to the word after it.
        safe = line[:1].isalnum() and lines and lines[-1][-2:-1].strip()
        if (size > PIECE_CHARACTERS and safe) or size > 16 * PIECE_CHARACTERS:
            yield "".join(lines), False
            lines, size = [], 0
        lines.append(line)
        size += len(line)
    yield "".join(lines), True


def batches(pieces: Iterable[tuple[str, bool]]) -> Iterator[list[tuple[str, bool]]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece[0])
        if size > 4 * PIECE_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def shard_format(vocab: int) -> tuple[int, int, str]:
    """llm.c's magic number and version, and the type code of a token."""
    return (20240520, 1, "H") if vocab <= 1 << 16 else (20240801, 7, "I")


def shard_header(vocab: int, tokens: int) -> bytes:
    return struct.pack("<3i", *shard_format(vocab)[:2], tokens).ljust(HEADER_BYTES, b"\0")


class Service:
    tokenizer: Any

    def fetch(self, name: str) -> str:
        from huggingface_hub import snapshot_download

        wanted = ["*.json", "model*.safetensors", "merges.txt", "tokenizer.model", "chat_template.jinja"]
        return str(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*"))

    def open(self, file: str) -> list[str]:
        """Gives warnings of the settings beside `file` with which transformers would read text otherwise."""
        from tokenizers import Tokenizer

        if not hasattr(Tokenizer, "encode_batch"):
            raise RuntimeError("this version of tokenizers has another interface; pip install 'tokenizers<1'")
        self.tokenizer = Tokenizer.from_file(file)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        beside = Path(file).with_name("tokenizer_config.json")
        try:
            settings = dict(json.loads(beside.read_bytes()))
        except (OSError, TypeError, ValueError):
            return []
        ours = {"split_special_tokens": False}
        if type(self.tokenizer.pre_tokenizer).__name__ == "ByteLevel":
            ours["add_prefix_space"] = self.tokenizer.pre_tokenizer.add_prefix_space
        return [
            f"{beside}: has {key}={json.dumps(settings[key])}, but text is read by tokenizer.json alone"
            for key, value in ours.items()
            if settings.get(key) not in (None, value)
        ]

    def special_tokens(self) -> tuple[list[int], list[int]]:
        """Those that the tokenizer puts before and after a text."""
        sample = self.tokenizer.encode("a")
        first = sample.special_tokens_mask.index(0) if 0 in sample.special_tokens_mask else 0
        last = len(sample.ids) - sample.special_tokens_mask[::-1].index(0) if 0 in sample.special_tokens_mask else 0
        return sample.ids[:first], sample.ids[last:]

    def check_end(self, folder: str, end: list[int]) -> list[str]:
        """Gives a warning unless documents will end with a special token."""
        if self.special_tokens()[1] or (end and end[0] in self.tokenizer.get_added_tokens_decoder()):
            return []
        what = (
            f"token {end[0]}, which is no special token of the tokenizer" if end else "no token, so they run together"
        )
        return [f"{folder}: documents end with {what}; eos_token_id in generation_config.json names the right one"]

    def encode(self, text: str) -> Any:
        return self.tokenizer.encode(text).ids

    def decode(self, before: list[int], tokens: list[int]) -> str:
        """A tokenizer may drop the space that a text begins with, so `tokens` are decoded after some others."""
        start, whole, alone = self.tokenizer.decode_batch([before, before + tokens, tokens], skip_special_tokens=False)
        return str(whole[len(start) :] if whole.startswith(start) else alone)

    def documents(self, path: Path, end: list[int]) -> Iterator[list[int]]:
        """Each has the tokenizer's special tokens around it, and ends with `end`."""
        opening, closing = self.special_tokens()
        closing, is_open = closing or end, False
        for batch in batches(pieces_of(path, "text")):
            texts = [text.replace("\r\n", "\n") for text, _ in batch]
            for piece, (_, ends) in zip(
                self.tokenizer.encode_batch(texts, add_special_tokens=False), batch, strict=True
            ):
                if piece.ids or is_open:
                    yield ([] if is_open else opening) + piece.ids + (closing if ends else [])
                    is_open = not ends

    def tokenize(self, path: str, out: str, end: list[int]) -> None:
        vocab, count = self.tokenizer.get_vocab_size(), 0
        with open(out, "wb") as file:
            file.write(shard_header(vocab, 0))
            for ids in self.documents(Path(path), end):
                array(shard_format(vocab)[2], ids).tofile(file)
                count += len(ids)
                if count >= 1 << 31:
                    raise BadInputError(f"{path}: has more than 2,147,483,647 tokens; cut it into several files")
            file.seek(0)
            file.write(shard_header(vocab, count))


def serve() -> None:
    # A file in the working folder must not stand in for a library.
    sys.path = [folder for folder in sys.path if folder]
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    service = Service()
    with socket.socket(fileno=3).makefile("rw", encoding="utf-8") as pipe:
        for line in pipe:
            request = json.loads(line)
            try:
                answer = {"result": getattr(service, request.pop("call"))(**request)}
            except ImportError as error:
                answer = {"missing": error.name}
            except BadInputError as error:
                answer = {"refused": str(error)}
            except Exception as error:  # tokenizers raises nothing narrower.
                answer = {"error": str(error).strip().partition("\n")[0]}
            print(json.dumps(answer), file=pipe, flush=True)


if __name__ == "__main__":
    serve()
