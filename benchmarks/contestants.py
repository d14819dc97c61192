"""How each library opens a tokenizer, and its candidate calls for each job. No special tokens are added.

An opener takes the path of a `tokenizer.json` or of cl100k_base's rank file, and raises if it cannot run it.
A call is named "job" or "job/variant". "batch" takes a list of texts, "decode" a list of ids, and the others
one text. The opener's import is part of what a load costs.
"""

ENCODING = "cl100k_base"


def is_rank_file(path):
    return path.endswith(".tiktoken")


def open_tokenmill(path):
    import tokenmill

    tokenizer = tokenmill.load(ENCODING if is_rank_file(path) else path)
    encode, count = tokenizer.encode, tokenizer.count
    return {
        "batch": lambda texts: tokenizer.encode_batch(texts, False),
        "encode": lambda text: encode(text, False),
        "count": lambda text: count(text, False),
        "decode": tokenizer.decode,
    }


def open_gigatoken(path):
    import gigatoken

    tokenizer = gigatoken.Tokenizer.from_tiktoken(path) if is_rank_file(path) else gigatoken.Tokenizer(path)
    encode, decode = tokenizer.backend.encode, tokenizer.backend.decode
    return {
        "batch": tokenizer.encode_batch,
        "batch/serial": lambda texts: tokenizer.encode_batch(texts, parallel=False),
        "encode": lambda text: encode(text).tolist(),
        "count": lambda text: len(encode(text)),
        "decode": lambda ids: decode(ids).decode(errors="replace"),
    }


def calls_like_fastokens(tokenizer):
    encode = tokenizer.encode
    return {
        "batch": tokenizer.encode_batch_flat,
        "encode": lambda text: encode(text).ids,
        "count": lambda text: len(encode(text)),
        "decode": tokenizer.decode,
    }


def open_fastokens(path):
    from fastokens._native import Tokenizer

    rank_file = is_rank_file(path)
    return calls_like_fastokens(
        Tokenizer.from_tiktoken(path, encoding=ENCODING) if rank_file else Tokenizer.from_file(path)
    )


def open_snaptokens(path):
    from snaptokens._native import Tokenizer

    return calls_like_fastokens(Tokenizer.from_file(path))


def open_tokenizers(path):
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(path).compile()
    encode = tokenizer.encode
    return {
        "batch": lambda texts: tokenizer.encode_batch(texts, add_special_tokens=False),
        "encode": lambda text: encode(text, add_special_tokens=False).ids,
        "count": lambda text: len(encode(text, add_special_tokens=False)),
        "decode": tokenizer.decode,
    }


def open_tokie(path):
    import tokie

    tokenizer = tokie.Tokenizer.from_json(path)
    encode = tokenizer.encode
    return {
        "batch": lambda texts: tokenizer.encode_batch_flat(texts, add_special_tokens=False),
        "encode": lambda text: encode(text, False).ids,
        "count": tokenizer.count_tokens,
        "decode": tokenizer.decode,
    }


def open_splintr(path):
    import splintr

    tokenizer = splintr.Tokenizer.from_pretrained(ENCODING) if is_rank_file(path) else splintr.from_json(path)
    encode_flat = tokenizer.encode_flat
    return {
        "batch": tokenizer.encode_batch_flat,
        "encode": tokenizer.encode_raw,
        "count": lambda text: len(encode_flat(text)) // 4,
        "decode": tokenizer.decode,
    }


def open_nanotoken(path):
    import nanotoken

    tokenizer = nanotoken.Tokenizer(path)
    encode = tokenizer.encode
    return {
        "batch": lambda texts: tokenizer.encode_batch(texts, add_special_tokens=False),
        "batch/serial": lambda texts: tokenizer.encode_batch(texts, add_special_tokens=False, parallel=False),
        "encode": lambda text: encode(text, add_special_tokens=False).tolist(),
        "count": lambda text: len(encode(text, add_special_tokens=False)),
        "decode": tokenizer.decode,
    }


def open_toktok(path):
    import toktok

    if not is_rank_file(path):
        raise ValueError("toktok has only its bundled encodings")
    tokenizer = toktok._encoding(ENCODING)
    return {
        "batch": tokenizer.encode_batch_to_numpy,
        "encode": tokenizer.encode_ordinary,
        "count": tokenizer.count,
        "decode": tokenizer.decode,
    }


def open_tiktoken(path):
    import tiktoken

    if not is_rank_file(path):
        raise ValueError("tiktoken reads only rank files")
    tokenizer = tiktoken.get_encoding(ENCODING)
    return {
        "batch": tokenizer.encode_ordinary_batch,
        "batch/serial": lambda texts: list(map(tokenizer.encode_ordinary, texts)),
        "encode": tokenizer.encode_ordinary,
        "count": lambda text: len(tokenizer.encode_ordinary(text)),
        "decode": tokenizer.decode,
    }


OPENERS = {
    name.removeprefix("open_"): opener for name, opener in [*globals().items()] if name.startswith("open_")
}
