import json

import pytest
import tokenizers
from toy import BYTE_LEVEL, from_document, toy_document

DIGITS = {"type": "Digits", "individual_digits": True}


@pytest.mark.parametrize("text", ["ab," * 50_000, "ab, c" * 30_000], ids=["no spaces", "spaces"])
def test_a_piece_that_is_cut_between_windows_gets_one_prefix(text):
    steps = [DIGITS, {**BYTE_LEVEL, "add_prefix_space": True}]
    document = toy_document(pre_tokenizer={"type": "Sequence", "pretokenizers": steps})
    expected = tokenizers.Tokenizer.from_str(json.dumps(document)).encode(text).ids
    same = from_document(document).encode(text) == expected
    assert same
