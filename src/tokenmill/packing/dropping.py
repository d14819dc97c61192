"""Noticing text that a tokenizer would silently lose.

BPE with no unknown token drops the characters that it lacks. A copy that has one gives the same ids as the
original until a character is lacking, so packing with the copy costs nothing and refuses only real losses.
"""

from msgspec.structs import replace

from tokenmill.errors import InputError
from tokenmill.tables import Image, cache
from tokenmill.tokenizer import Tokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokenmill.spec import Spec

REMEDY = "use a tokenizer that covers the text, or pass --allow_dropped"
UNUSED_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}


def watching_for_drops(tokenizer: Tokenizer) -> Tokenizer | None:
    """A copy that gives the id `vocab_size` in place of a dropped character, or None if none can be."""
    key = cache.key_of(tokenizer._program.key, "dropping")
    verdict = cache.cached(key, lambda: _judge(tokenizer.spec))["verdict"]
    if verdict["has_gaps"]:
        raise InputError(f"the tokenizer would drop any text that its pattern does not match; {REMEDY}")
    if not verdict["lacks_characters"]:
        return None
    from tokenmill.spec.models import BPE

    spec = tokenizer.spec
    assert isinstance(spec.model, BPE)
    unknown = "<dropped" + "\x7f" * 8 + ">"
    model = replace(spec.model, unk_token=unknown, vocab=spec.model.vocab | {unknown: tokenizer.vocab_size})
    return Tokenizer.from_spec(replace(spec, model=model))


def _judge(spec: "Spec") -> Image:
    from tokenmill.patterns import leaves_gaps
    from tokenmill.spec import pre_tokenizers
    from tokenmill.spec.base import steps_of
    from tokenmill.spec.byte_level import ALPHABET
    from tokenmill.spec.models import BPE

    model, steps = spec.model, steps_of(spec.pre_tokenizer)
    has_gaps = any(
        leaves_gaps(step.regex, "tiktoken") for step in steps if isinstance(step, pre_tokenizers.RankSplit)
    )
    lacks = isinstance(model, BPE) and model.unk_token is None
    if isinstance(model, BPE) and lacks:
        used = [byte for byte in range(256) if byte not in UNUSED_IN_UTF8]
        has_affixes = model.continuing_subword_prefix or model.end_of_word_suffix
        if model.byte_fallback:
            lacks = any(f"<0x{byte:02X}>" not in model.vocab for byte in used)
        elif not has_affixes and steps and isinstance(steps[-1], pre_tokenizers.ByteLevel):
            lacks = any(ALPHABET[byte] not in model.vocab for byte in used)
    return {"verdict": {"has_gaps": int(has_gaps), "lacks_characters": int(lacks)}}
