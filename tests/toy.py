"""Small byte-level tokenizers in which ids 0 to 255 are the bytes, as `tokenizer.json` documents."""

import json

from tokenmill import Tokenizer
from tokenmill.formats import tokenizer_json
from tokenmill.spec.byte_level import ALPHABET

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def added(content, id=256, **flags):
    defaults = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": id, "content": content, **defaults, **flags}


def toy_document(merges=(), **fields):
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, merges)])}
    model = {"type": "BPE", "vocab": vocab, "merges": list(merges)}
    return {"version": "1.0", "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL, "model": model, **fields}


def from_document(document, **options):
    return Tokenizer.from_spec(tokenizer_json.read(json.dumps(document).encode(), "test.json"), **options)


def toy(merges=(), **fields):
    return from_document(toy_document(merges, **fields))
