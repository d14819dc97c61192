"""The usual training scripts, run with both libraries."""

import json
import random

import pytest
import tokenizers as real
from detail_checks import fields_of
from random_pipelines import random_text

from tokenmill import InputError
from tokenmill.compat import tokenizers

TEXTS = [random_text(random.Random(seed), 200) for seed in range(60)]


def quick_tour(library, path):
    tokenizer = library.Tokenizer(library.models.BPE(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = library.pre_tokenizers.Whitespace()
    trainer = library.trainers.BpeTrainer(
        special_tokens=["[UNK]", "[CLS]", "[SEP]", "[PAD]"], show_progress=False
    )
    tokenizer.train([path], trainer)
    tokenizer.post_processor = library.processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")],
    )
    tokenizer.enable_padding(pad_id=3, pad_token="[PAD]")
    return tokenizer


def byte_level(library, path):
    tokenizer = library.Tokenizer(library.models.BPE())
    tokenizer.normalizer = library.normalizers.Sequence(
        [library.normalizers.NFKC(), library.normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = library.pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = library.decoders.ByteLevel()
    tokenizer.post_processor = library.processors.ByteLevel(trim_offsets=True)
    trainer = library.trainers.BpeTrainer(
        vocab_size=400,
        min_frequency=2,
        show_progress=False,
        special_tokens=["<pad>", library.AddedToken("<x>", lstrip=True)],
        initial_alphabet=library.pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.train_from_iterator((TEXTS[at : at + 7] for at in range(0, 60, 7)), trainer=trainer, length=60)
    return tokenizer


def lines_as_words(library, path):
    tokenizer = library.Tokenizer(library.models.BPE(unk_token="<unk>", fuse_unk=True))
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        library.pre_tokenizers.Metaspace(),
        library.decoders.Metaspace(),
    )
    tokenizer.add_special_tokens(["<unk>"])
    options = {"vocab_size": 150, "max_token_length": 5, "special_tokens": ["<unk>"], "show_progress": False}
    tokenizer.train([path, path], library.trainers.BpeTrainer(**options))
    return tokenizer


@pytest.mark.parametrize("script", [quick_tour, byte_level, lines_as_words])
def test_scripts_give_the_same_file_and_encodings(script, tmp_path):
    (tmp_path / "text").write_bytes("\r\n".join(TEXTS).encode())
    ours, theirs = (script(library, str(tmp_path / "text")) for library in (tokenizers, real))
    assert json.loads(ours.to_str()) == json.loads(theirs.to_str())
    inputs = ["ab z é", ("a b", "cc")]
    assert list(map(fields_of, ours.encode_batch(inputs))) == list(
        map(fields_of, theirs.encode_batch(inputs))
    )


def test_a_byte_order_mark_is_not_learned(tmp_path):
    (tmp_path / "text").write_text("ab", encoding="utf-8-sig")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.train([tmp_path / "text"])
    assert tokenizer.get_vocab() == {"a": 0, "b": 1, "ab": 2}


def test_an_unreadable_file_is_named_and_the_model_stays(tmp_path):
    (tmp_path / "latin").write_bytes(b"caf\xe9")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0}, []))
    for name in ("latin", "missing"):
        with pytest.raises(InputError, match=name):
            tokenizer.train([tmp_path / name])
    assert tokenizer.get_vocab() == {"a": 0}
