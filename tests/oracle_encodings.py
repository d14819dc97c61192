"""tiktoken's own definitions of its encodings, with the rank files read from our package."""

import functools
from unittest import mock

import tiktoken
from tiktoken_ext import openai_public

from tokenmill.formats.bundled import ENCODINGS
from tokenmill.formats.rank_file import parse_ranks


@functools.cache
def reference_encoding(name):
    def read_ranks(address, expected_hash):
        encoding = ENCODINGS[address.rpartition("/")[2].removesuffix(".tiktoken")]
        assert encoding.sha256 == expected_hash
        return parse_ranks(encoding.rank_file(), address)

    # tiktoken builds gpt2 from two other files, which hold the ranks of r50k_base.
    with mock.patch.object(openai_public, "load_tiktoken_bpe", read_ranks):
        return tiktoken.Encoding(
            **openai_public.ENCODING_CONSTRUCTORS["r50k_base" if name == "gpt2" else name]()
        )
