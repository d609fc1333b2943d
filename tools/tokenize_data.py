#!/usr/bin/env python3
"""Turns text or JSON Lines into token files, with any Hugging Face tokenizer. Needs: pip install transformers

  tokenize_data.py --tokenizer openai-community/gpt2 --out data/train a.txt b.jsonl
  tokenize_data.py --tokenizer models/gpt2 --choices --out items.jsonl hellaswag_val.jsonl
  tokenize_data.py --tokenizer models/gpt2 --encode 'Once upon a time'
  tokenize_data.py --tokenizer models/gpt2 --decode '7454 2402'

A text file is one document, and so is each line of a .jsonl file; either may be gzipped. Each document begins with
the tokenizer's begin-of-text token, if it adds one, and ends with its end-of-text token.
The shards, OUT-00000.bin and so on, are in llm.c's format.
"""

import argparse
import glob
import itertools
import json
import sys
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent / "python"))
from lockstep.text import BadInputError, batches, pieces_of, records_of, shard_format, shard_header


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Those that the tokenizer puts before a text, and after it."""
    bare, whole = (tokenizer("a", add_special_tokens=adds)["input_ids"] for adds in (False, True))
    first = next((at for at in range(len(whole)) if whole[at : at + len(bare)] == bare), 0)
    return whole[:first], whole[first + len(bare) :]


def tokens_of(tokenizer: Any, paths: list[Path], field: str, opening: list[int], closing: list[int]) -> Iterator[int]:
    is_open = False
    for batch in batches(piece for path in paths for piece in pieces_of(path, field)):
        texts = [text.replace("\r\n", "\n") for text, _ in batch]
        encoded = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        for ids, (_, ends) in zip(encoded, batch, strict=True):
            if ids or is_open:
                yield from ([] if is_open else opening) + ids + (closing if ends else [])
                is_open = not ends


def write_shards(tokens: Iterator[int], out: Path, vocab: int, shard_tokens: int) -> None:
    """The shards take their names only once all are whole, so that a glob never finds half a corpus."""
    if existing := sorted(glob.glob(f"{glob.escape(str(out))}-[0-9][0-9][0-9][0-9][0-9].bin")):
        raise BadInputError(f"{existing[0]}: already exists; remove the old shards or choose another --out")
    temporaries: list[Path] = []
    total = 0
    try:
        while shard := array(shard_format(vocab)[2], itertools.islice(tokens, shard_tokens)):
            temporaries.append(Path(f"{out}-{len(temporaries):05}.tmp"))
            with temporaries[-1].open("wb") as file:
                file.write(shard_header(vocab, len(shard)))
                shard.tofile(file)
            total += len(shard)
        if not total:
            raise BadInputError("the input holds no text")
        for temporary in temporaries:
            temporary.rename(temporary.with_suffix(".bin"))
    finally:
        for temporary in temporaries:
            temporary.unlink(missing_ok=True)
    print(f"wrote {total} tokens to {len(temporaries)} shard(s), {out}-*.bin; model.vocab must be at least {vocab}")


def write_choices(tokenizer: Any, paths: list[Path], out: Path, opening: list[int]) -> None:
    lines = []
    for place, record in (entry for path in paths for entry in records_of(path)):
        context, endings, label = record.get("ctx", record.get("context")), record.get("endings"), record.get("label")
        if not (isinstance(context, str) and isinstance(endings, list) and all(isinstance(e, str) for e in endings)):
            raise BadInputError(f"{place}: an item needs a text 'ctx' and a list of text 'endings'")
        if not str(label).isdecimal() or int(str(label)) >= len(endings):
            raise BadInputError(f"{place}: 'label' must be the number of an ending, from 0")
        ids = tokenizer([context, *(" " + ending for ending in endings)], add_special_tokens=False)["input_ids"]
        lines.append(json.dumps({"context": opening + ids[0], "endings": ids[1:], "label": int(str(label))}) + "\n")
    if out.exists():
        raise BadInputError(f"{out}: already exists; remove it or choose another --out")
    out.write_text("".join(lines))
    print(f"wrote {len(lines)} items to {out}")


def load_tokenizer(name: str) -> Any:
    try:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(name)
    except ImportError as error:
        raise BadInputError(f"{error}; try: pip install transformers") from None
    except (OSError, ValueError) as error:
        raise BadInputError(f"--tokenizer {name}: {str(error).splitlines()[0]}") from None


def run(arguments: argparse.Namespace) -> None:
    tokenizer = load_tokenizer(arguments.tokenizer)
    opening, closing = ([], []) if arguments.no_special_tokens else special_tokens(tokenizer)
    if arguments.encode is not None:
        print(*opening, *tokenizer.encode(arguments.encode, add_special_tokens=False), sep=",")
    elif arguments.decode is not None:
        words = arguments.decode.replace(",", " ").split()
        if bad := [word for word in words if not word.isdecimal() or int(word) >= len(tokenizer)]:
            raise BadInputError(f"--decode: '{bad[0]}' is not one of this tokenizer's {len(tokenizer)} ids")
        print(tokenizer.decode([int(word) for word in words]))
    else:
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        if arguments.choices:
            write_choices(tokenizer, arguments.inputs, arguments.out, opening)
            return
        closing = closing or ([] if tokenizer.eos_token_id is None else [tokenizer.eos_token_id])
        around = ([], []) if arguments.no_separator else (opening, closing)
        tokens = tokens_of(tokenizer, arguments.inputs, arguments.field, *around)
        write_shards(tokens, arguments.out, len(tokenizer), arguments.shard_tokens)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--tokenizer", required=True, help="a Hugging Face name or folder")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", type=Path, help="the shards' prefix, or with --choices a file")
    action.add_argument("--encode", metavar="TEXT", help="print the ids of a prompt")
    action.add_argument("--decode", metavar="IDS", help="print the text of a sample")
    parser.add_argument("--field", default="text", help="the JSON field that holds a document (default: text)")
    parser.add_argument("--shard-tokens", type=int, default=100_000_000, metavar="N")
    parser.add_argument("--no-separator", action="store_true", help="put nothing between documents")
    parser.add_argument("--no-special-tokens", action="store_true", help="leave out the begin-of-text token")
    parser.add_argument("--choices", action="store_true", help="read HellaSwag-style items, for lockstep eval")
    arguments = parser.parse_args()
    if arguments.out and not arguments.inputs:
        parser.error("--out needs one or more input files")
    if not 0 < arguments.shard_tokens < 1 << 31:
        parser.error("--shard-tokens must be from 1 to 2147483647")
    try:
        run(arguments)
    except (BadInputError, OSError, EOFError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
