import copy
import functools
import json
import pickle

import datasets
import pytest
import tokenizers
import transformers
from shared import shared_path
from toy import toy_document

from tokenmill import UnsupportedError
from tokenmill.compat import accelerate

CLASSES = {
    "bert-uncased": transformers.BertTokenizer,
    "smollm2": transformers.AutoTokenizer,
    "t5": transformers.T5Tokenizer,
}
TEXTS = ["Héllo wörld, it's 2024!", "", "你好 a  b\n" * 9]
ALL_FIELDS = dict.fromkeys(
    ["return_offsets_mapping", "return_special_tokens_mask", "return_token_type_ids", "return_length"], True
)
WINDOWS = {"max_length": 24, "stride": 3, "return_overflowing_tokens": True, "padding": "max_length"}
CALLS = [
    ((TEXTS[0],), {}),
    ((TEXTS[0], TEXTS[2]), {**ALL_FIELDS, "add_special_tokens": False}),
    ((TEXTS,), {"padding": True, "pad_to_multiple_of": 8, "padding_side": "left"}),
    ((TEXTS,), {"padding": True, "truncation": True, "max_length": 8, "return_tensors": "np"}),
    ((TEXTS[0],), {**ALL_FIELDS, "return_tensors": "np"}),
    (([""],), {"add_special_tokens": False, "return_tensors": "np"}),
    ((["Who?"] * 3, TEXTS), {**ALL_FIELDS, **WINDOWS, "truncation": "only_second"}),
    ((["Who?"] * 3, TEXTS), {**ALL_FIELDS, **WINDOWS, "truncation": True, "return_tensors": "np"}),
    (([text.split() for text in TEXTS[::2]],), {"is_split_into_words": True}),
    (("a</s>b[SEP]<pad>",), {"split_special_tokens": True}),
    ((TEXTS,), {"text_target": TEXTS[::-1]}),
]


@functools.cache
def both(name):
    if name == "toy":
        backend = tokenizers.Tokenizer.from_str(json.dumps(toy_document([("a", "b")])))
        original = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>")
    else:
        original = CLASSES[name].from_pretrained(shared_path("tokenizers", name))
        original.pad_token = original.pad_token or original.eos_token
    return accelerate(original), original


def plain(batch):
    """Everything about a result, in its order."""
    values = [
        (key, type(value), getattr(value, "dtype", None), getattr(value, "tolist", value.copy)())
        for key, value in batch.items()
    ]
    return values, [
        (row.word_ids, row.sequence_ids, row.tokens, row.char_to_token(3)) for row in batch.encodings
    ]


@pytest.mark.parametrize("name", ["toy", *CLASSES])
def test_calls_give_what_they_gave(name):
    fast, original = both(name)
    assert isinstance(fast, type(original)) and isinstance(original.backend_tokenizer, tokenizers.Tokenizer)
    assert type(fast.backend_tokenizer).__module__.startswith("tokenmill")
    for arguments, options in CALLS:
        assert plain(fast(*arguments, **options)) == plain(original(*arguments, **options)), options
    ids = original(TEXTS, padding=True, return_tensors="np")["input_ids"]
    for given in (ids, ids.tolist(), ids[0], ids[0].tolist(), [[], [5]], list(ids), []):
        for skip in (False, True):
            assert fast.batch_decode(given, skip) == original.batch_decode(given, skip)
            assert fast.decode(given, skip_special_tokens=skip) == original.decode(
                given, skip_special_tokens=skip
            )
    tokens = original.tokenize(TEXTS[0])
    assert fast.tokenize(TEXTS[0]) == tokens
    for some in (tokens, [], [*tokens, "▁noĠtoken"], [original.pad_token, *tokens]):
        assert fast.convert_tokens_to_string(some) == original.convert_tokens_to_string(some)
    assert (len(fast), fast.get_vocab(), repr(fast)) == (len(original), original.get_vocab(), repr(original))
    assert plain(pickle.loads(pickle.dumps(fast(TEXTS)))) == plain(original(TEXTS))


def test_chat_templates():
    messages = [{"role": "user", "content": TEXTS[0]}, {"role": "assistant", "content": TEXTS[2]}]
    ours, theirs = (
        each.apply_chat_template(messages, add_generation_prompt=True) for each in both("smollm2")
    )
    assert plain(ours) == plain(theirs)


@pytest.mark.parametrize("name", ["toy", "bert-uncased"])
def test_changing_and_saving(name, tmp_path):
    saved = []
    for number, tokenizer in enumerate(map(copy.deepcopy, both(name))):
        tokenizer.add_tokens(["wörld", transformers.AddedToken("it's", lstrip=True)])
        tokenizer.add_special_tokens({"bos_token": "<go>"})
        tokenizer.add_bos_token = True
        result = plain(tokenizer(TEXTS, truncation=True, max_length=9))
        paths = tokenizer.save_pretrained(tmp_path / str(number))
        saved.append((result, [json.loads((tmp_path / path).read_bytes()) for path in paths]))
    assert saved[0] == saved[1]
    assert "<go>" not in both(name)[0].get_vocab()


def test_pickling_and_datasets(tmp_path):
    fast, original = both("toy")
    for again in (pickle.loads(pickle.dumps(fast)), accelerate(fast)):
        assert type(again) is type(fast) and plain(again(TEXTS)) == plain(original(TEXTS))
    dataset = datasets.Dataset.from_dict({"text": TEXTS * 4})

    def mapped(tokenizer, **options):
        return dataset.map(
            lambda rows: tokenizer(rows["text"], truncation=True, max_length=9), batched=True, **options
        )

    first = mapped(fast)
    assert first.to_dict() == mapped(fast, num_proc=2).to_dict() == mapped(original).to_dict()
    assert first._fingerprint == mapped(fast)._fingerprint


def test_other_objects_are_refused():
    with pytest.raises(UnsupportedError, match="ByT5Tokenizer"):
        accelerate(transformers.ByT5Tokenizer())
