"""One random pipeline against tokenizers 0.23.3."""

import json
import random

import tokenizers
from random_pipelines import random_document, random_text
from toy import from_document

from tokenmill.streaming import parts_of


def check_pipeline(seed):
    """Returns how many texts were compared: the oracle panics on a few."""
    rng = random.Random(seed)
    document = random_document(rng)
    tokenizer = from_document(document, cache_bytes=rng.choice([0, 1 << 10, 1 << 20]))
    reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    spellings = [token.content for token in reference.get_added_tokens_decoder().values() if token.normalized]
    spellings = list(map(reference.normalizer.normalize_str, spellings))
    if "" in spellings or len(set(spellings)) < len(spellings):
        return 0  # The oracle then panics, or picks one token by chance.
    texts, expected = [], []
    for text in (random_text(rng, most) for most in [4, 40, 40, 300] * 6):
        try:
            expected.append(reference.encode(text).ids)
        except BaseException as error:
            assert type(error).__name__ == "PanicException"
            continue
        texts.append(text)
        assert tokenizer.encode(text) == expected[-1], (seed, text)
        data = text.encode()
        parts = parts_of((data[at : at + 3] for at in range(0, len(data), 3)), tokenizer._scanner())
        assert [id for part in parts for id in tokenizer.encode_batch(part).ids] == expected[-1], (seed, text)
    assert tokenizer.encode_batch(texts).tolist() == expected, seed
    assert tokenizer.count_batch(texts) == list(map(len, expected)), seed
    return len(texts)
