"""What each decoder does to a list of tokens.

The compiler runs the leading steps over the whole vocabulary. Only what it cannot run ahead runs at decoding.
"""

import functools
import re
from itertools import groupby

import msgspec

from tokenmill.errors import LimitError
from tokenmill.kernels.stages.chain import Chain
from tokenmill.limits import DECODER_GROWTH
from tokenmill.spec import byte_level, decoders
from tokenmill.spec.base import Pattern
from tokenmill.spec.decoders import Decoder
from tokenmill.tables import Section

PER_TOKEN = decoders.Replace | decoders.Strip | decoders.Metaspace | decoders.WordPiece | decoders.BPEDecoder
BYTE_TOKEN = re.compile(r"<0x([+0-9a-fA-F][0-9a-fA-F])>")
OUTSIDE_ALPHABET = re.compile(f"[^{re.escape(byte_level.ALPHABET)}]")
CLEANUPS = [
    *[(text, text.strip()) for text in (" .", " ?", " !", " ,", " ' ", " n't", " 'm")],
    (" do not", " don't"),
    *[(text, text.strip()) for text in (" 's", " 've", " 're")],
]


def pack(steps: list[Decoder]) -> bytes:
    return msgspec.json.encode(steps) if steps else b""


def unpack(packed: bytes) -> list[Decoder]:
    return msgspec.json.decode(packed, type=list[Decoder])


def run(steps: list[Decoder], tokens: list[str]) -> str:
    for step in steps:
        tokens = _apply(step, tokens)
    return "".join(tokens)


def _apply(step: Decoder, tokens: list[str]) -> list[str]:
    match step:
        case decoders.Fuse():
            return ["".join(tokens)]
        case decoders.ByteLevel():
            return [join_bytes(in_alphabet(tokens)).decode(errors="replace")]
        case decoders.ByteFallback():
            return _fall_back(tokens)
        case decoders.CTC():
            return list(filter(None, respell(step, [token for token, _ in groupby(tokens)], False, False)))
    if len(tokens) == 1:
        return respell(step, tokens, True, True)
    parts = [(tokens[:1], True, False), (tokens[1:-1], False, False), (tokens[-1:], False, True)]
    return [token for part in parts for token in respell(step, *part)]


def respell(step: Decoder, tokens: list[str], first: bool, last: bool) -> list[str]:
    """What a step makes of each token, if it were the first of its text, the last, both or neither."""
    match step:
        case decoders.Replace(pattern=Pattern(string=str(old))) if old:
            return _replace(tokens, old, step.content)
        case decoders.Replace():
            _check_growth(sum(map(len, tokens)) + len(tokens), len(step.content))
            chain = Chain([_replacer(step)])
            return [b"".join(text for text, _ in chain.apply(token.encode())).decode() for token in tokens]
        case decoders.Strip():
            return [_strip(step, token) for token in tokens]
        case decoders.Metaspace():
            return _replace(tokens, step.replacement, "" if first and step.prepend_scheme != "never" else " ")
        case decoders.BPEDecoder():
            return _replace(tokens, step.suffix, "" if last else " ")
        case decoders.WordPiece(prefix=prefix):
            if not first:
                tokens = [
                    token[len(prefix) :] if token.startswith(prefix) else " " + token for token in tokens
                ]
            return _clean_up(tokens) if step.cleanup else tokens
        case decoders.CTC():
            tokens = _replace(tokens, step.pad_token, "")
            return _replace(_clean_up(tokens), step.word_delimiter_token, " ") if step.cleanup else tokens
    raise TypeError(f"{type(step).__name__} does not work a token at a time")


def in_alphabet(tokens: list[str]) -> list[str]:
    """Tokens in the byte-level alphabet. One that is not stands for its own UTF-8."""
    outside = OUTSIDE_ALPHABET.search
    return [byte_level.spell(token.encode()) if outside(token) else token for token in tokens]


def join_bytes(spelled: list[str]) -> bytes:
    return byte_level.unspell("".join(spelled)) or b""


def byte_of(token: str) -> int | None:
    """The byte that a token such as `<0x41>` stands for."""
    match = BYTE_TOKEN.fullmatch(token)
    return int(match[1], 16) if match else None


def _fall_back(tokens: list[str]) -> list[str]:
    result: list[str] = []
    for are_bytes, group in groupby(tokens, lambda token: byte_of(token) is not None):
        if not are_bytes:
            result += group
            continue
        data = bytes(byte_of(token) or 0 for token in group)
        try:
            result.append(data.decode())
        except UnicodeDecodeError:
            result += "\ufffd" * len(data)
    return result


def _replace(tokens: list[str], old: str, new: str) -> list[str]:
    if len(new) > len(old):
        _check_growth("".join(tokens).count(old), len(new) - len(old))
    return [token.replace(old, new) for token in tokens]


def _check_growth(places: int, characters: int) -> None:
    if places * characters > DECODER_GROWTH:
        raise LimitError(
            f"a decoder step may add more than {DECODER_GROWTH:,} characters; shorten its content"
        )


@functools.lru_cache
def _replacer(step: decoders.Replace) -> Section:
    from tokenmill.compiler.splits import compile_replace

    return compile_replace(step.pattern, step.content)


def _strip(step: decoders.Strip, token: str) -> str:
    leading = len(token) - len(token.lstrip(step.content))
    trailing = len(token) - len(token.rstrip(step.content))
    return token[min(leading, step.start) : len(token) - min(trailing, step.stop)]


def _clean_up(tokens: list[str]) -> list[str]:
    for old, new in CLEANUPS:
        tokens = _replace(tokens, old, new)
    return tokens
