"""Text that is safe to show."""


def printable(text: str) -> str:
    r"""The text with control and invisible characters spelled out, as `\n` or `\x1b`."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
