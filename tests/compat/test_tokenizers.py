"""Each test is a script that runs with both libraries, and must give the same values."""

import asyncio
import copy
import json
import pickle
import random
from unittest import mock

import numpy as np
import pytest
import tokenizers as real
from detail_checks import fields_of
from random_pipelines import random_text
from shared import tokenizer_path
from toy import added, toy_document

from tokenmill import TokenmillError, UnsupportedError
from tokenmill.compat import tokenizers
from tokenmill.formats import hub
from tokenmill.tokenizer import Tokenizer as Engine

TEXT = "Héllo wörld,  it's 2024! 你好 <x>\n"
BERT = {"type": "BertProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]}
TOY = json.dumps(
    toy_document([("a", "b")], added_tokens=[added("<x>", 257, special=True)], post_processor=BERT)
)


def assert_same(script, *arguments):
    for ours, theirs in zip(script(tokenizers, *arguments), script(real, *arguments), strict=True):
        assert ours == theirs


def test_has_the_whole_public_interface():
    for name in ("Tokenizer", "Encoding"):
        theirs = {member for member in dir(getattr(real, name)) if member[0] != "_"}
        assert theirs <= set(dir(getattr(tokenizers, name)))
    for family in ("models", "normalizers", "pre_tokenizers", "processors", "decoders"):
        theirs = {name for name, value in vars(getattr(real, family)).items() if isinstance(value, type)}
        assert theirs <= set(dir(getattr(tokenizers, family)))


@pytest.mark.parametrize("name", ["roberta", "bert-uncased", "t5", "llama2"])
def test_real_tokenizers(name):
    def script(library):
        tokenizer = library.Tokenizer.from_file(str(tokenizer_path(name)))
        encoding = tokenizer.encode(TEXT, "A pair")
        yield (
            fields_of(encoding),
            repr(encoding),
            tokenizer.decode(encoding.ids),
            tokenizer.decode(encoding.ids, False),
        )
        yield tokenizer.decoder.decode(encoding.tokens), type(tokenizer.model).__name__
        yield tokenizer.get_vocab(), tokenizer.get_vocab_size(), tokenizer.get_vocab_size(False)
        yield repr(tokenizer.get_added_tokens_decoder()), tokenizer.num_special_tokens_to_add(True)
        tokenizer.encode_special_tokens = True
        yield fields_of(tokenizer.encode("a</s>b [SEP]"))
        yield fields_of(real.Tokenizer.from_str(tokenizer.to_str()).encode(TEXT))

    assert_same(script)


def test_saved_truncation_and_padding_apply(tmp_path):
    def script(library):
        tokenizer = library.Tokenizer.from_str(TOY)
        yield tokenizer.truncation, tokenizer.padding
        tokenizer.enable_truncation(7, stride=1, strategy="only_first", direction="left")
        tokenizer.enable_padding(length=9, pad_id=3, pad_token="_", pad_to_multiple_of=2, direction="left")
        tokenizer.save(str(tmp_path / "saved.json"))
        yield json.loads((tmp_path / "saved.json").read_bytes())
        data = tokenizer.to_str().encode()
        for other in (
            library.Tokenizer.from_buffer(data),
            pickle.loads(pickle.dumps(tokenizer)),
            copy.deepcopy(tokenizer),
        ):
            yield other.truncation, other.padding, fields_of(other.encode(TEXT))
        tokenizer.enable_padding()
        tokenizer.enable_truncation(1)
        yield list(map(fields_of, tokenizer.encode_batch(["a", ("b", "cd"), ["e", ""]])))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        words = [["a", "b"], ("a", "b c"), (["a"], ["b"]), [], np.array(["x", "y"], object)]
        yield list(
            map(fields_of, tokenizer.encode_batch(words, is_pretokenized=True, add_special_tokens=False))
        )
        yield tokenizer.encode_batch_fast([TEXT])[0].ids

    assert_same(script)


def test_adding_tokens():
    def script(library):
        tokenizer = library.Tokenizer.from_str(TOY)
        tokenizer.normalizer = library.normalizers.Lowercase()
        yield tokenizer.encode(TEXT).ids
        yield tokenizer.add_tokens(
            ["WÖrld", "", "ab", "WÖrld", library.AddedToken("it", single_word=True, lstrip=True)]
        )
        token = library.AddedToken("2024", rstrip=True)
        yield (
            tokenizer.add_special_tokens(["<x>", "你", token]),
            repr(token),
            token == copy.copy(token),
            str(token),
        )
        yield fields_of(tokenizer.encode(TEXT)), tokenizer.get_vocab(), tokenizer.get_vocab_size()
        yield [tokenizer.id_to_token(id) for id in range(255, 264)], tokenizer.token_to_id("it")
        yield repr(tokenizer.get_added_tokens_decoder()), json.loads(tokenizer.to_str())
        yield tokenizer.decode_batch([[97, 9999, 257, 259], []]), tokenizer.decode(np.array([257, 97]), False)

    assert_same(script)


def test_changes_compile_once_and_only_when_they_must():
    tokenizer = tokenizers.Tokenizer.from_str(TOY)
    with mock.patch.object(Engine, "from_spec", wraps=Engine.from_spec) as compile_spec:
        for number in range(2000):
            tokenizer.add_tokens([f"<{number}>"])
            assert tokenizer.token_to_id(f"<{number}>") == 258 + number
        assert tokenizer.encode("<7>").ids == [1, 265, 2]
        tokenizer.post_processor = None
        tokenizer.enable_padding(length=2)
        assert tokenizer.encode("<7>").ids == [265, 0]
    assert compile_spec.call_count == 1


@pytest.mark.parametrize("seed", range(30))
def test_changing_encodings(seed):
    def script(library):
        rng, tokenizer = random.Random(seed), library.Tokenizer.from_str(TOY)
        tokenizer.post_processor = library.processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
        tokenizer.enable_truncation(rng.choice([12, 100]))
        encoding, other = (
            tokenizer.encode(random_text(rng, 8)[:8], rng.choice([None, " b c"])) for _ in range(2)
        )
        for action in rng.sample(range(4), 3):
            side = rng.choice(["left", "right"])
            if action == 0:
                encoding.pad(rng.randrange(20), direction=side, pad_id=9, pad_type_id=1, pad_token="_")
            elif action == 1:
                length = rng.randrange(12)
                encoding.truncate(length, length // 3, side)
            elif action == 2:
                encoding = library.Encoding.merge([encoding, other], rng.random() < 0.5)
            else:
                encoding.set_sequence_id(0)
            yield (
                fields_of(encoding),
                fields_of(pickle.loads(pickle.dumps(encoding))),
                encoding.token_to_chars(1),
            )

    assert_same(script)


def test_post_processing_later():
    def script(library):
        tokenizer = library.Tokenizer.from_str(TOY)
        first, second = (tokenizer.encode(text, add_special_tokens=False) for text in (TEXT, "b c"))
        yield fields_of(tokenizer.post_processor.process(first, second))
        tokenizer.enable_truncation(12)
        tokenizer.enable_padding(length=14)
        yield fields_of(tokenizer.post_process(first, second))

    assert_same(script)


def components(library):
    normalizers, splits, processors, decoders = (
        library.normalizers,
        library.pre_tokenizers,
        library.processors,
        library.decoders,
    )
    return [
        *[
            normalizers.NFKD(),
            normalizers.Strip(right=False),
            normalizers.Prepend("_"),
            normalizers.BertNormalizer(),
        ],
        normalizers.Sequence(
            [normalizers.Replace(library.Regex(r"\s+"), "_"), normalizers.Replace(".", "!")]
        ),
        *[
            splits.ByteLevel(),
            splits.Metaspace(),
            splits.Digits(),
            splits.Punctuation(),
            splits.FixedLength(),
        ],
        *[
            splits.Split(library.Regex(r"\d"), "merged_with_next", invert=True),
            splits.CharDelimiterSplit("l"),
        ],
        splits.Sequence([splits.Whitespace(), splits.UnicodeScripts()]),
        *[processors.ByteLevel(trim_offsets=False), processors.BertProcessing(("b", 2), ("a", 1))],
        processors.Sequence([processors.RobertaProcessing(("b", 2), ("a", 1))]),
        processors.TemplateProcessing(single="a $0 b:1", special_tokens=[("a", 1), (2, "b")]),
        processors.TemplateProcessing(["$"], "$a m $B:1", [{"id": "m", "ids": [1, 2], "tokens": ["a", "b"]}]),
        *[
            decoders.ByteLevel(),
            decoders.WordPiece(),
            decoders.BPEDecoder(),
            decoders.CTC(),
            decoders.Metaspace(),
        ],
        decoders.Sequence(
            [decoders.Replace("a", "b"), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(left=1)]
        ),
        *[
            library.models.BPE(),
            library.models.WordPiece(),
            library.models.WordLevel(),
            library.models.Unigram(),
        ],
        library.models.BPE({"a": 0, "aa": 1}, [("a", "a")], unk_token="a", fuse_unk=True),
        library.models.Unigram([("<unk>", 0.0), ("a", -1.25)], 0),
    ]


def test_components():
    def script(library):
        for component in map(copy.deepcopy, components(library)):
            yield type(component).__name__, json.loads(component.__getstate__())
            for method in ("normalize_str", "pre_tokenize_str"):
                yield hasattr(component, method) and getattr(component, method)(TEXT)
            yield hasattr(component, "decode") and component.decode(
                ["▁a", "##b", "Ġc</w>", "<0x41>", "|", "▁a"]
            )
            yield hasattr(component, "process") and component.num_special_tokens_to_add(True)
            yield getattr(component, "behavior", None), getattr(component, "left", None)
        yield [token.as_tuple() for token in components(library)[-2].tokenize("aaéa")]
        yield sorted(library.pre_tokenizers.ByteLevel.alphabet())

    assert_same(script)


def test_a_change_to_a_component_reaches_its_tokenizer():
    def script(library):
        tokenizer, splits = library.Tokenizer.from_str(TOY), library.pre_tokenizers
        tokenizer.pre_tokenizer = splits.Sequence([splits.Digits(), splits.ByteLevel()])
        yield tokenizer.encode(TEXT).ids
        tokenizer.pre_tokenizer[1].add_prefix_space = False
        yield tokenizer.encode(TEXT).ids
        tokenizer.pre_tokenizer[0] = splits.WhitespaceSplit()
        yield tokenizer.encode(TEXT).ids
        tokenizer.model.dropout = 1.0
        tokenizer.post_processor.cls = ("<c>", 9)
        yield tokenizer.encode("ab").ids

    assert_same(script)


def test_model_files(tmp_path):
    def script(library):
        models = library.models
        paths = models.BPE({"a": 0, "é": 1, "aé": 2}, [("a", "é")]).save(str(tmp_path), "my")
        yield paths, models.BPE.read_file(*paths), models.BPE.from_file(*paths, unk_token="a").unk_token
        (path,) = models.WordPiece({"[UNK]": 0, "##b": 2, "a": 1}).save(str(tmp_path))
        yield path, [token.value for token in models.WordPiece.from_file(path).tokenize("ab")]
        yield models.WordLevel.from_file(paths[0]).id_to_token(2)

    assert_same(script)


@pytest.mark.parametrize("text", ["\ufeffa\r\nb\u2028c\r\n", "a\rb\u2028c", "a\nb\u2028c\n\n \n"])
def test_a_vocabulary_as_editors_save_it(text, tmp_path):
    (tmp_path / "vocab.txt").write_bytes(text.encode())
    assert tokenizers.models.WordPiece.read_file(tmp_path / "vocab.txt") == {"a": 0, "b\u2028c": 1}


def test_streams_and_async_calls():
    def script(library):
        tokenizer, stream = (
            library.Tokenizer.from_str(TOY),
            library.decoders.DecodeStream(skip_special_tokens=True),
        )
        yield [stream.step(tokenizer, id) for id in (97, 195, 169, 257, 98)]

        async def wait():
            (encoding,) = await tokenizer.async_encode_batch(["ab c"])
            return await tokenizer.async_decode_batch([encoding.ids, (await tokenizer.async_encode("d")).ids])

        yield asyncio.run(wait())

    assert_same(script)


def test_from_pretrained_goes_to_the_hub_even_for_a_bundled_name(tmp_path):
    (tmp_path / "tokenizer.json").write_text(TOY)
    with mock.patch.object(hub, "hf_hub_download", return_value=str(tmp_path / "tokenizer.json")) as download:
        assert tokenizers.Tokenizer.from_pretrained("gpt2", token="secret").encode("ab").ids == [1, 256, 2]
    download.assert_any_call("gpt2", "tokenizer.json", revision="main", token="secret")


@pytest.mark.parametrize(
    "call",
    [
        lambda tokenizer: tokenizer.encode(None),
        lambda tokenizer: tokenizer.encode(["a"]),
        lambda tokenizer: tokenizer.encode("a", is_pretokenized=True),
        lambda tokenizer: tokenizer.encode_batch(["a", 1]),
        lambda tokenizer: tokenizer.encode_batch([("a", "b", "c")]),
        lambda tokenizer: tokenizer.decode([-1]),
        lambda tokenizer: tokenizer.decode([[1]]),
        lambda tokenizer: tokenizer.decode(None),
        lambda tokenizer: tokenizer.add_tokens([1]),
        lambda tokenizer: tokenizer.enable_truncation(4, stride=3),
        lambda tokenizer: tokenizer.enable_truncation(4, strategy="none"),
        lambda tokenizer: tokenizer.enable_padding(direction="up"),
        lambda tokenizer: setattr(tokenizer, "normalizer", "NFC"),
        lambda tokenizer: tokenizer.from_buffer(b"{"),
        lambda tokenizer: tokenizer.from_file("./missing.json"),
    ],
)
def test_errors_are_ours_and_of_the_original_type(call):
    with pytest.raises(Exception) as expected:
        call(real.Tokenizer.from_str(TOY))
    with pytest.raises(expected.type) as found:
        call(tokenizers.Tokenizer.from_str(TOY))
    assert isinstance(found.value, TokenmillError)


def test_refusals_name_what_is_missing():
    with pytest.raises(UnsupportedError, match="UnigramTrainer"):
        tokenizers.trainers.UnigramTrainer()
    with pytest.raises(UnsupportedError, match="WordPiece"):
        tokenizers.Tokenizer(tokenizers.models.WordPiece()).train_from_iterator(["a"])
    with pytest.raises(UnsupportedError, match="written in Python"):
        tokenizers.pre_tokenizers.PreTokenizer.custom(object())
