"""The real tokenizers and corpora. Tests of them skip unless TOKENMILL_TEST_DATA names their folder."""

import functools
import json
import os
from pathlib import Path

import pytest

CORPORA = ["prose", "code", "cjk", "world"]
BPE_TOKENIZERS = [
    *["gpt2", "roberta", "llama3", "gpt-oss", "qwen3", "deepseek-v3", "smollm2", "modernbert"],
    *["llama2", "gemma3", "tiny-arithmetic"],
]
TOKENIZERS = [*BPE_TOKENIZERS, "bert-uncased", "t5", "xlm-roberta"]


def shared_path(*parts):
    folder = os.environ.get("TOKENMILL_TEST_DATA")
    if not folder:
        pytest.skip("TOKENMILL_TEST_DATA is not set")
    return Path(folder, *parts)


def tokenizer_path(name):
    return shared_path("tokenizers", name, "tokenizer.json")


@functools.cache
def documents(corpus, count=40):
    """Documents from all over a corpus, or every one if TOKENMILL_TEST_WHOLE is set."""
    lines = shared_path("corpora", f"{corpus}.jsonl").read_bytes().splitlines()
    step = 1 if os.environ.get("TOKENMILL_TEST_WHOLE") else max(1, len(lines) // count)
    return [json.loads(line)["text"] for line in lines[::step]]


@functools.cache
def reference(name):
    """tokenizers 0.23.3's reading of a real tokenizer. It is shared, so leave it unchanged."""
    import tokenizers

    return tokenizers.Tokenizer.from_file(str(tokenizer_path(name)))
