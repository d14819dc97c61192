"""OpenAI's encodings: the rank file, pattern and special tokens of each, as tiktoken defines them."""

import lzma
from importlib.resources import files
from typing import NamedTuple

from tokenmill.spec.named_patterns import NAMED_PATTERNS


class Encoding(NamedTuple):
    file: str
    lines: int
    sha256: str
    pattern: str
    special_tokens: dict[str, int]

    def rank_file(self) -> bytes:
        data = lzma.decompress((files("tokenmill.encodings") / f"{self.file}.tiktoken.xz").read_bytes())
        return b"".join(data.splitlines(keepends=True)[: self.lines])


def _markers(first: int, *names: str) -> dict[str, int]:
    return {f"<|{name}|>": token for token, name in enumerate(names, first)}


_FILL_IN = ("fim_prefix", "fim_middle", "fim_suffix")
_HARMONY = {
    **_markers(199998, "startoftext", "endoftext"),
    **_markers(200002, "return", "constrain"),
    **_markers(200005, "channel", "start", "end", "message"),
    **_markers(200012, "call"),
}
_RESERVED = {
    f"<|reserved_{token}|>": token for token in range(200000, 201088) if token not in _HARMONY.values()
}

_R50K = Encoding(
    "p50k_base",
    50256,
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    _markers(50256, "endoftext"),
)
_P50K = _R50K._replace(lines=50280, sha256="94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069")
_CL100K = Encoding(
    "cl100k_base",
    100256,
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    _markers(100257, "endoftext", *_FILL_IN) | _markers(100276, "endofprompt"),
)
_O200K = Encoding(
    "o200k_base",
    199998,
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    NAMED_PATTERNS["o200k"],
    _markers(199999, "endoftext") | _markers(200018, "endofprompt"),
)

ENCODINGS = {
    "gpt2": _R50K,
    "r50k_base": _R50K,
    "p50k_base": _P50K,
    "p50k_edit": _P50K._replace(special_tokens=_P50K.special_tokens | _markers(50281, *_FILL_IN)),
    "cl100k_base": _CL100K,
    "o200k_base": _O200K,
    "o200k_harmony": _O200K._replace(special_tokens=_O200K.special_tokens | _HARMONY | _RESERVED),
}
