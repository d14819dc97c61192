"""How the model spells each id, for the `tokens` of a detailed encoding."""

from array import array
from itertools import accumulate

from tokenmill.spec.models import Model, Unigram, vocab_of
from tokenmill.tables import Section


def compile_names(model: Model) -> Section:
    """`unknown` is the id, if any, whose tokens are spelled as the text that they stand for."""
    if isinstance(model, Unigram):
        names = [token.encode() for token, _ in model.vocab]
    else:
        by_id = {id: token for token, id in vocab_of(model).items()}
        names = [by_id.get(id, "").encode() for id in range(1 + max(by_id, default=-1))]
    section = {"text": b"".join(names), "starts": array("Q", accumulate(map(len, names), initial=0))}
    if isinstance(model, Unigram) and model.unk_id is not None:
        return {**section, "unknown": model.unk_id}
    return section
