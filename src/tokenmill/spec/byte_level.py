"""The byte-level alphabet: one visible character for each byte, so that any bytes can be a JSON key."""

import codecs

_VISIBLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_STAND_INS = iter(range(0x100, 0x200))

ALPHABET = "".join(chr(byte if byte in _VISIBLE else next(_STAND_INS)) for byte in range(256))
_BYTES = {ord(character): byte for byte, character in enumerate(ALPHABET)}


def spell(data: bytes) -> str:
    """`b" a"` is spelled `"Ġa"`."""
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def unspell(token: str) -> bytes | None:
    """The bytes that a token spells, or None if it has a character outside the alphabet."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return None
