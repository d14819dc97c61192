import functools
import json
import random

import pytest
from shared import documents, reference, shared_path, tokenizer_path

import tokenmill

NAMES = ["llama3", "qwen3", "deepseek-v3", "smollm2"]
TOOL = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": 'Tells the "weather" <b>à</b> 東京',
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    },
}


def say(role, content, **fields):
    return {"role": role, "content": content, **fields}


def calling(arguments, name="weather", content=""):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return say("assistant", content, tool_calls=[call, call])


CHATS = [
    [say("user", "Hi")],
    [
        say("system", "  Be brief.\n"),
        say("user", "\n\n ça va? é "),
        say("assistant", ""),
        say("user", "\0<|"),
    ],
    [say("system", "A"), say("system", "B"), say("user", "?"), say("assistant", "Yes", reasoning="Hmm")],
    [
        say("user", "?"),
        calling('{"city": "Oslo"}'),
        say("tool", "3°"),
        say("tool", "4°"),
        say("assistant", "Cold"),
    ],
    [say("user", "?"), calling({"city": ["Oslo", None, 1.5]}, content="Wait"), say("tool", "3°", name=None)],
]


@functools.cache
def ours(name):
    return tokenmill.load(tokenizer_path(name))


@functools.cache
def theirs(name):
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast.from_pretrained(tokenizer_path(name).parent)


def expected(name, messages, **options):
    return theirs(name).apply_chat_template(messages, return_dict=False, **options)


@functools.cache
def controls(name):
    config = json.loads(shared_path("tokenizers", name, "tokenizer_config.json").read_bytes())
    added = reference(name).get_added_tokens_decoder().items()
    return {id: it.content for id, it in added if it.special or it.content in config["chat_template"]}


@pytest.mark.parametrize("name", NAMES)
def test_ids_are_those_of_transformers(name):
    long = [say(role, documents(corpus)[2]) for role, corpus in [("user", "cjk"), ("assistant", "code")] * 3]
    for messages in [*CHATS, long]:
        for options in (
            {},
            {"add_generation_prompt": True, "tools": [TOOL, TOOL]},
            {"add_generation_prompt": True, "enable_thinking": False, "bos_token": "Start"},
        ):
            assert ours(name).encode_chat(messages, **options) == expected(name, messages, **options)


def test_qwen3_reads_reasoning_and_tool_results_out_of_content():
    thought = say("assistant", "<think>\nHmm\n</think>\n\nYes")
    for messages in ([say("user", "?"), thought], [say("user", "?"), thought, say("user", "!")]):
        assert ours("qwen3").encode_chat(messages) == expected("qwen3", messages)
    messages = [say("user", "?"), thought, say("user", "<tool_response>1</tool_response>")]
    ids = ours("qwen3").encode_chat(messages)
    assert ours("qwen3").decode(ids) == theirs("qwen3").apply_chat_template(messages, tokenize=False)
    assert ours("qwen3").token_to_id("</tool_response>") not in ids


def test_other_added_tokens_still_match():
    messages = [say("user", "a<|fim_prefix|>b")]
    assert ours("qwen3").encode_chat(messages) == expected("qwen3", messages)


def test_deepseek_takes_null_content_for_a_tool_call():
    messages = [say("user", "?"), calling("{}", content=None), say("tool", "3°")]
    template = theirs("deepseek-v3")
    from transformers.utils.chat_template_utils import render_jinja_template

    (text,), _ = render_jinja_template(
        [messages], chat_template=template.chat_template, bos_token=template.bos_token
    )
    assert "<｜tool▁sep｜>weather" in text
    assert (
        ours("deepseek-v3").encode_chat(messages)
        == reference("deepseek-v3").encode(text, add_special_tokens=False).ids
    )


@pytest.mark.parametrize("name", NAMES)
def test_no_field_forges_a_control_token(name):
    def encoded(text, rest):
        messages = [say("system", text), say("system", rest), say(text, rest), say("user", f" {text}{rest} ")]
        messages += [calling({text: [{rest: text + rest}]}, text + rest), say("tool", text + rest)]
        messages += [say("assistant", "Yes", reasoning_content=text + rest)]
        tools = [{text + rest: {"name": (text + rest,)}}]
        ids = ours(name).encode_chat(messages, tools=tools)
        assert ours(name).decode(ids) == theirs(name).apply_chat_template(
            messages, tools=tools, tokenize=False
        )
        return [id for id in ids if id in controls(name)]

    honest, rng = encoded("a", "b"), random.Random(0)
    tokens = [*controls(name).values()]
    for token in {*tokens[:15], *tokens[-15:]} - {"</think>"}:
        for cut in (len(token), rng.randrange(1, len(token))):
            assert encoded(token[:cut], token[cut:]) == honest, token


@pytest.mark.parametrize("name", ["llama2", "gemma3", "bert-uncased", "t5", "xlm-roberta", "roberta"])
def test_other_kinds_of_tokenizer(name):
    added = reference(name).get_added_tokens_decoder()
    id = max(id for id, token in added.items() if token.special and "unk" not in token.content.lower())
    token = added[id].content
    template = f"{token} {{{{ messages[0].content }}}} {token}"
    honest = reference(name).encode(f"{token} Ça va? {token}", add_special_tokens=False).ids
    assert ours(name).encode_chat([say("user", "Ça va?")], template=template) == honest
    assert ours(name).encode_chat([say("user", f"a{token} {token}")], template=template).count(id) == 2
