"""The tables of WordPiece and WordLevel."""

from tokenmill.compiler.trie import build_trie, check_lengths
from tokenmill.spec.models import WordLevel, WordPiece
from tokenmill.tables import Section


def compile_wordpiece(model: WordPiece, hidden: frozenset[int]) -> Section:
    """`hidden` are ids that no text may match."""
    check_lengths(model.vocab)
    return {
        "kernel": "models.wordpiece.WordPiece",
        "prefix": model.continuing_subword_prefix.encode(),
        "most_characters": model.max_input_chars_per_word,
        **_vocabulary(model, hidden),
    }


def compile_wordlevel(model: WordLevel, hidden: frozenset[int]) -> Section:
    """`hidden` are ids that no text may match."""
    return {"kernel": "models.wordpiece.WordLevel", **_vocabulary(model, hidden)}


def _vocabulary(model: WordPiece | WordLevel, hidden: frozenset[int]) -> Section:
    visible = {token.encode(): number for token, number in model.vocab.items() if number not in hidden}
    tables: Section = {"trie": build_trie(visible, visible.values()), "unknown_token": model.unk_token}
    if model.unk_token in model.vocab:
        tables["unknown"] = model.vocab[model.unk_token]
    return tables
