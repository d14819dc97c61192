"""A comparison's figures as they are shown, in the terminal and on the page."""

from tokenmill.seeing.comparison import Comparison, Group

HEADINGS = ("Tokens", "Bytes per token", "Tokens per word", "Vocabulary used", "Round-trip failures")


def figures(comparison: Comparison, group: Group, tokenizer: str) -> tuple[str, ...]:
    """One for each of `HEADINGS`."""
    score = group.scores[tokenizer]
    return (
        f"{score.tokens:,}",
        ratio(group.bytes_per_token(tokenizer)),
        ratio(group.tokens_per_word(tokenizer)),
        f"{score.used:,} ({comparison.vocabulary_use(group, tokenizer):.1%})",
        f"{score.failures:,} of {group.documents:,}",
    )


def ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def extent(group: Group) -> str:
    return f"{group.bytes:,} bytes, {group.words:,} words"
