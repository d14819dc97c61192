"""How the model spells each id, for the `tokens` of a detailed encoding."""

from array import array
from itertools import accumulate

from tokenmill.spec.models import Model, Unigram, vocab_of
from tokenmill.tables import Section


def compile_names(model: Model) -> Section:
    """`lengths` counts each id's characters, unless some id has two spellings.

    `unknown` is the id, if any, whose tokens are spelled as the text that they stand for.
    """
    if isinstance(model, Unigram):
        names = [token for token, _ in model.vocab]
        section: Section = {} if model.unk_id is None else {"unknown": model.unk_id}
    else:
        vocab = vocab_of(model)
        by_id = {id: token for token, id in vocab.items()}
        names = [by_id.get(id, "") for id in range(1 + max(by_id, default=-1))]
        section = {"lengths": array("I", map(len, names))} if len(by_id) == len(vocab) else {}
    texts = list(map(str.encode, names))
    section |= {"text": b"".join(texts), "starts": array("Q", accumulate(map(len, texts), initial=0))}
    return section
