"""A spec's decoder to the tables of `kernels/engine/decoder.py`.

Steps that take a token at a time run here, over the whole vocabulary. The kernel does what usually follows:
byte fallback, joining, and stripping the start. Any other steps are left for `decoding/steps.py`.
"""

from typing import NamedTuple

import numpy as np

from tokenmill.compiler.normalizing.character_map import TEXT_PADDING, bounds_of
from tokenmill.compiler.stages import compile_steps, rewritten
from tokenmill.decoding.steps import PER_TOKEN, byte_of, in_alphabet, join_bytes, pack, respell
from tokenmill.errors import LimitError
from tokenmill.kernels.engine.decoder import ABSENT, BYTE, FIRST, KIND_BITS, LAST, PLACES, SPECIAL  # type: ignore[attr-defined]
from tokenmill.kernels.stages.chain import Chain
from tokenmill.limits import MOST_STEPS, VOCABULARY_BYTES
from tokenmill.spec import AddedToken, Spec, decoders, normalizers
from tokenmill.spec.base import steps_of
from tokenmill.spec.byte_level import spell, unspell
from tokenmill.spec.decoders import Decoder
from tokenmill.spec.models import BPE, Model, Ranks, Unigram, vocab_of
from tokenmill.tables import Section

# With no decoder, tokens are joined by spaces. No token starts with a lone surrogate.
SPACING = decoders.WordPiece(prefix="\ud800", cleanup=False)


class Plan(NamedTuple):
    ahead: list[Decoder]
    rest: list[Decoder]
    joins: bool = True
    byte_level: bool = False
    falls_back: bool = False
    strip: decoders.Strip = decoders.Strip(" ", 0, 0)


def compile_decoder(spec: Spec) -> Section:
    steps: list[Decoder] = [SPACING] if spec.decoder is None else steps_of(spec.decoder)
    if len(steps) > MOST_STEPS:
        raise LimitError(f"the decoder has more than {MOST_STEPS} steps")
    tokens, kinds = _tokens(spec, byte_level=any(isinstance(step, decoders.ByteLevel) for step in steps))
    collapses = _only_collapses(steps, tokens, kinds)
    plan = Plan(steps, []) if collapses else _plan(steps)
    kinds_used = set(map(type, plan.ahead))
    varying = FIRST * bool(kinds_used & {decoders.Metaspace, decoders.WordPiece})
    varying |= LAST * (decoders.BPEDecoder in kinds_used)
    section: Section = {
        "kernel": "engine.decoder.Decoder",
        "places": "".join(str(place & varying) for place in range(PLACES)),
        "steps": pack(plan.rest),
        "joins": int(plan.joins),
        "has_bytes": int(plan.falls_back),
        "collapses": int(collapses),
        "stripped": plan.strip.content.encode(),
        "strip_count": plan.strip.start,
    }
    for place in sorted({place & varying for place in range(PLACES)}):
        section[f"entries{place}"], section[f"blob{place}"] = _table(plan, tokens, kinds, place)
    return section


def _only_collapses(steps: list[Decoder], tokens: list[str], kinds: bytearray) -> bool:
    """Whether the decoder is CTC alone, and can find repeated tokens by their ids."""
    if list(map(type, steps)) != [decoders.CTC]:
        return False
    present = [token for token, kind in zip(tokens, kinds, strict=False) if kind != ABSENT]
    return len(set(present)) == len(present)


def _plan(steps: list[Decoder]) -> Plan:
    count = next((index for index, step in enumerate(steps) if not isinstance(step, PER_TOKEN)), len(steps))
    ahead = steps[:count]
    ends_differ = any(isinstance(step, decoders.BPEDecoder) for step in ahead)
    match steps[count:]:
        case []:
            plan = Plan(ahead, [])
        case [decoders.Fuse() | decoders.ByteLevel() as joiner, *rest]:
            plan = Plan(ahead, rest, byte_level=isinstance(joiner, decoders.ByteLevel))
        case [decoders.ByteFallback(), *rest] if rest[:1] in ([], [decoders.Fuse()]) and not ends_differ:
            plan = Plan(ahead, rest[1:], falls_back=True)
        case _:
            return Plan([], steps, joins=False)
    match plan.rest:
        case [decoders.Strip(stop=0) as strip] if strip.content != "\ufffd":
            return plan._replace(rest=[], strip=strip)
    return plan


def _table(plan: Plan, tokens: list[str], kinds: bytearray, place: int) -> tuple[bytes, bytes]:
    for step in plan.ahead:
        tokens = respell(step, tokens, bool(place & FIRST), bool(place & LAST))
    low_bits = np.array(kinds, np.int64)
    if plan.byte_level:
        tokens = in_alphabet(tokens)
        blob, sizes = join_bytes(tokens), list(map(len, tokens))
    else:
        pieces = list(map(str.encode, tokens))
        for id, byte in _byte_tokens(tokens) if plan.falls_back else []:
            pieces[id] = bytes([byte])
            low_bits[id] |= BYTE
        blob, sizes = b"".join(pieces), list(map(len, pieces))
    if len(blob) > VOCABULARY_BYTES:
        raise LimitError(f"the decoded tokens take more than {VOCABULARY_BYTES >> 20} MiB")
    return (bounds_of(sizes) << KIND_BITS | low_bits).astype(np.uint32).tobytes(), blob + TEXT_PADDING


def _byte_tokens(tokens: list[str]) -> list[tuple[int, int]]:
    """The id of each token such as `<0x41>`, and its byte."""
    candidates = [(id, byte_of(token)) for id, token in enumerate(tokens) if "<0x" in token]
    return [(id, byte) for id, byte in candidates if byte is not None]


def _tokens(spec: Spec, byte_level: bool) -> tuple[list[str], bytearray]:
    """The token and kind of each id. One more kind, `ABSENT`, stands for all the ids past the end."""
    model = spec.model
    if isinstance(model, Unigram):
        by_id = {id: token for id, (token, _) in enumerate(model.vocab)}
    else:
        vocab = vocab_of(model)
        by_id = dict(zip(vocab.values(), vocab, strict=True))
    added = _added_spellings(spec)
    if isinstance(model, Ranks):
        added = {id: text for id, text in added.items() if id not in by_id}
    literal = _literal_ids(model, by_id, added) if byte_level else []
    by_id |= added
    ids = np.fromiter(by_id, np.int64, len(by_id))
    kinds = np.full(ids.max(initial=-1) + 2, ABSENT, np.uint8)
    kinds[ids] = 0
    if special := {token.content for token in spec.added_tokens if token.special}:
        kinds[ids[np.fromiter(map(special.__contains__, by_id.values()), bool, len(by_id))]] = SPECIAL
    spelled = _spelled_ids(spec)
    by_id |= {id: spell(added[id].encode()) for id in literal if id not in spelled}
    return [by_id.get(id, "") for id in range(len(kinds) - 1)], bytearray(kinds)


def _added_spellings(spec: Spec) -> dict[int, str]:
    """Added tokens decode as the text that they match, perhaps normalized. The first with an id wins."""
    normalizes = any(token.normalized for token in spec.added_tokens)
    chain = Chain(compile_steps(steps_of(spec.normalizer)) if normalizes else [])

    def spelling(token: AddedToken) -> str:
        return rewritten(chain, token.content).decode() if token.normalized else token.content

    return {token.id: spelling(token) for token in reversed(spec.added_tokens)}


def _spelled_ids(spec: Spec) -> set[int]:
    """The added tokens that the normalizer has put into the byte-level alphabet."""
    spells = normalizers.ByteLevel() in steps_of(spec.normalizer)
    return {token.id for token in spec.added_tokens if token.normalized and spells}


def _literal_ids(model: Model, by_id: dict[int, str], added: dict[int, str]) -> list[int]:
    """The added tokens that only look like byte-level spellings, such as `đi`: the model never makes them."""
    lookalikes = [id for id, text in added.items() if unspell(text) not in (None, text.encode())]
    shared = {by_id[id] for id in lookalikes if id in by_id}
    if shared and isinstance(model, BPE):
        letters = {token for token in shared if len(token) == 1}
        shared &= letters | {left + right for left, right in model.merges}
    return [id for id in lookalikes if by_id.get(id) not in shared]
