"""Seeded random WordPiece, WordLevel, Unigram and SentencePiece models, and texts that exercise them."""

import functools
import io
import random

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

LETTERS = "aaaabbbc#éя的😀\ufffd"
# Text for sentencepiece, with what its rules treat specially: spaces, marks, controls, compatibility forms.
FRAGMENTS = [
    *"aaaabbbcde11  ",
    "  ",
    "▁",
    "\t",
    "\n",
    "é",
    "e\u0301",
    "ﬁ",
    "Ａ",
    "¨",
    "的",
    "\u200b",
    "<s>",
    "<x>",
]
STRANGERS = ["z", "Z", "😀", "\0", "\x01", "\ufffd", "\u3000", "<unk>", "<0x41>"]
Piece = ModelProto.SentencePiece


def random_word(rng, most=5):
    return "".join(rng.choices(LETTERS, k=rng.randint(1, most)))


def random_words(rng):
    words = [rng.choice(["<unk>", "z", "zz"]) if rng.random() < 0.1 else random_word(rng) for _ in range(12)]
    return "".join(word + rng.choice(["", " "]) for word in words[: rng.randrange(12)])


def random_model(rng, kind):
    tokens = [*rng.sample(LETTERS, 11), *(random_word(rng, 4) for _ in range(40))]
    tokens += ["<unk>"] * (rng.random() < 0.9) + [""] * (rng.random() < 0.1)
    if kind == "Unigram":
        return random_unigram(rng, tokens)
    prefix = rng.choice(["##", "#", "", "的"])
    tokens += [prefix + token for token in tokens if rng.random() < 0.8]
    vocab = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    options = {"continuing_subword_prefix": prefix, "max_input_chars_per_word": rng.choice([0, 3, 100, 100])}
    return {"type": kind, "vocab": vocab, "unk_token": "<unk>", **(options if kind == "WordPiece" else {})}


def random_unigram(rng, tokens):
    """Few distinct scores make ties. High ones let unknown characters beat a token."""
    loss = rng.choice([0, 0.05, 1])
    tokens += [f"<0x{byte:02X}>" for byte in range(256) if rng.random() >= loss]
    level = rng.choice([0, 0, 0, 30])
    scores = [
        level - rng.choice([rng.randrange(4), rng.randrange(9) / 10, rng.random() * 9]) for _ in range(5)
    ]
    return {
        "type": "Unigram",
        "vocab": [[token, rng.choice(scores)] for token in tokens],
        "unk_id": tokens.index("<unk>") if "<unk>" in tokens else None,
        "byte_fallback": rng.random() < 0.5,
    }


def random_sentence(rng, most=30):
    return "".join(
        rng.choice(STRANGERS if rng.random() < 0.08 else FRAGMENTS) for _ in range(rng.randrange(most))
    )


@functools.cache
def trained(model_type, **options):
    """The bytes of a small model that sentencepiece trains."""
    rng, file = random.Random(0), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=("".join(rng.choices(FRAGMENTS, k=30)) for _ in range(150)),
        model_writer=file,
        model_type=model_type,
        vocab_size=90 + 256 * options.get("byte_fallback", False),
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **{name: list(value) if isinstance(value, tuple) else value for name, value in options.items()},
    )
    return file.getvalue()


def disturbed(rng, data):
    """A model as people edit them: other rules for spaces, tied scores, pieces removed or of other kinds."""
    model = ModelProto.FromString(data)
    for rule in ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"):
        setattr(model.normalizer_spec, rule, rng.random() < 0.7)
    model.trainer_spec.treat_whitespace_as_suffix = rng.random() < 0.2
    for text in rng.sample(["a b", " z", "z  ", "▁▁", "zz"], 2):
        if all(piece.piece != text for piece in model.pieces):
            model.pieces.add(piece=text, score=-5)
    changing, tying = rng.choice([0, 0.05, 0.3]), rng.choice([0, 0.3, 1])
    for piece in [piece for piece in model.pieces if piece.type == Piece.NORMAL][1:]:
        if rng.random() < tying:
            piece.score = rng.choice([0.0, -0.0, -1, -2.5, -7.1, 3, -40000.3])
        if rng.random() < changing:
            piece.type = rng.choice([Piece.UNUSED, Piece.UNUSED, Piece.CONTROL, Piece.USER_DEFINED])
        elif rng.random() < changing / 3:
            model.pieces.remove(piece)
    return model.SerializeToString()
