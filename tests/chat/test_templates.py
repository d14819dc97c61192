import dataclasses
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from toy import added, from_document, toy, toy_document

import tokenmill
from tokenmill import InputError, LimitError, UnsupportedError

START, END, USER = 256, 257, 258
TOKENS = [added("<s>", START, special=True), added("<e>", END), added("<|user|>", USER)]
HELLO = [{"role": "user", "content": "hi"}]


@pytest.fixture(scope="module")
def tokenizer():
    return toy(added_tokens=TOKENS)


def shown(tokenizer, template, text="hi", **variables):
    """The result, with braces around each added token."""
    messages = [{"role": "user", "content": text}]
    ids = tokenizer.encode_chat(
        messages, template="{% set m = messages[0].content %}" + template, **variables
    )
    return "".join(chr(id) if id < START else f"{{{tokenizer.id_to_token(id)[1:-1]}}}" for id in ids)


@pytest.mark.parametrize(
    ("template", "result"),
    [
        ("<s>{{ m }}<e>", "{s} <s><e> {e}"),
        ("{{ '<s>' + m + '<e>' }}", "{s} <s><e> {e}"),
        ("{{ m ~ '<' ~ 'e>' ~ 1 }}", " <s><e> {e}1"),
        ("{{ '\\x3ce>' }}{{ m }}", "{e} <s><e> "),
        ("{{ (m + '<e> ') | trim }}", "<s><e> {e}"),
        ("{{ (m + '<e>').strip().removeprefix('<s><e> ') }}", "{e}"),
        ("{{ ('<e>' + m).removeprefix('<e> <s>').rstrip() }}", "<e>"),
        ("{{ (m + '<e>')[4:] }}", "<e> {e}"),
        ("{{ ('<e>' + m).split('<s>') | join('<s>') }}", "{e} {s}<e> "),
        ("{{ ('<e>' + m).rpartition('<e>')[1] }}", "<e>"),
        ("{{ ('<e>' + m).split() | last }}", "<s><e>"),
        ("{{ '<e>'.join([m, m]) }}", " <s><e> {e} <s><e> "),
        ("{{ [m, '<e>'] | map('trim') | join }}", "<s><e>{e}"),
        ("{{ '<s>{}{x}'.format(m, x='<e>') }}", "{s} <s><e> {e}"),
        ("{{ '<e>%s%d' % (m, 2) }}{{ '%s<s>' | format(m) }}", "{e} <s><e> 2 <s><e> {s}"),
        ("{{ m.replace(' ', '<e>', 1) }}", "{e}<s><e> "),
        ("{{ '<e>X' | replace('X', m) }}", "{e} <s><e> "),
        ("{{ ('<E>' + m) | lower }}{{ '<e>' * 2 }}", "{e} <s><e> {e}{e}"),
        ("{% macro turn(x) %}{{ x }}<e>{% endmacro %}{{ turn(m) | trim }}", "<s><e> {e}"),
        ("{% set x %}{{ m }}<e>{% endset %}{% filter trim %}{{ x }}{% endfilter %}", "<s><e> {e}"),
        ("{% set n = namespace(x='<e>') %}{% set n.x = n.x + m %}{{ n.x }}", "{e} <s><e> "),
        ("{% generation %}{{ m }}<e>{% endgeneration %}", " <s><e> {e}"),
        ("{% for x in [1, 2] %}<e>{{ loop.cycle('a', 'b') }}{% break %}{% endfor %}", "{e}a"),
        ("{{ {'a': m | trim}.get('a', '<s><e>') }}{{ nothing | default('<e>') }}", "<s><e>{e}"),
        ("{{ '<e>' in m }} {{ m.split('<e>')[0] }}", "True  <s>"),
        ("{{ {m: [m]} | tojson }}<e>", '{" <s><e> ": [" <s><e> "]}{e}'),
    ],
)
def test_only_the_templates_own_tokens_match(tokenizer, template, result):
    assert shown(tokenizer, template, " <s><e> ") == result


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("<{{ m }}>", "s"),
        ("<s{{ m | trim }}", "  >"),
        ("{{ m | lower }}", "<S>"),
        ("{{ m.replace('x', '') }}", "<xs>"),
        ("{{ m.replace('x', 's') }}", "<x>"),
        ("{{ m.split('x') | join }}", "<sx>"),
        ("{{ m | reverse }}", ">s<"),
        ("{{ m.format('s') }}", "<{}>"),
        ("{{ m % 115 }}", "<%c>"),
    ],
)
def test_a_token_formed_with_a_messages_help_stays_text(tokenizer, template, text):
    assert shown(tokenizer, template, text) == "<s>"


def test_a_token_built_around_a_usual_role(tokenizer):
    assert shown(tokenizer, "{{ '<|' + messages[0].role + '|>' + m }}", "<|user|>") == "{|user|}<|user|>"
    assert START not in tokenizer.encode_chat([{"role": "s"}], template="<{{ messages[0].role }}>")


def test_variables_are_text_unless_they_name_a_token(tokenizer):
    assert (
        shown(tokenizer, "{{ note }}{{ eos_token }}{{ m }}", "<e>", note="<s>", eos_token="<e>")
        == "<s>{e}<e>"
    )


def test_tokens_that_the_template_does_not_spell_match(tokenizer):
    assert shown(tokenizer, "{{ m }}", "<s><e>") == "<s>{e}"


def test_a_message_cannot_swallow_the_templates_token():
    overlapping = toy(
        added_tokens=[*TOKENS, added("<s>x", 259, special=True), added("y<e", 260, special=True)]
    )
    assert shown(overlapping, "<s>{{ m }}<e>", "xy") == "{s}xy{e}"


def test_a_normalizer_cannot_form_a_token():
    tokens = [added("<s>", START, special=True, normalized=True)]
    lowering = toy(added_tokens=tokens, normalizer={"type": "Lowercase"})
    assert shown(lowering, "{{ m }}<s>", "<S>") == "<s>{s}"


@pytest.mark.parametrize("special", [False, True])
def test_the_model_cannot_spell_a_token(special):
    document = toy_document([("e", "n"), ("en", "d")], added_tokens=[added("end", 257, special=special)])
    messages = [{"content": "end"}]
    assert from_document(document).encode_chat(messages, template="{{ messages[0].content }}end") == [
        256,
        100,
        257,
    ]


def test_a_token_that_would_be_lost_is_refused(tokenizer):
    with pytest.raises(UnsupportedError, match="passes its own '<e>' through 'tojson'"):
        shown(tokenizer, "{{ ['<e>', m] | tojson }}")


def test_messages_may_be_objects(tokenizer):
    @dataclasses.dataclass
    class Message:
        content: object

    class Text(str):
        def leak(self):
            return "leaked"

    template = "{{ messages[0].content }}{{ messages[0].content.leak }}"
    assert tokenizer.encode_chat(iter([Message(Text("a"))]), template=template) == [97]
    with pytest.raises(InputError, match="JSON schema"):
        tokenizer.encode_chat(HELLO, tools=[shown], template=template)


@pytest.mark.parametrize("messages", [[], "hi", HELLO[0], [HELLO], ["hi"]])
def test_bad_messages(tokenizer, messages):
    with pytest.raises(InputError, match="messages must be a list"):
        tokenizer.encode_chat(messages, template="{{ messages }}")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("\n{% if %}", "line 2 of the chat template"),
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("{{ m.__class__.__mro__ }}", "unsafe"),
        ("{{ 'a'._shadow.upper() }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% include 'other' %}", "no loader"),
        ("{{ lipsum() }}", "undefined"),
        ("{{ m.expandtabs(9) }}", "uses 'expandtabs'"),
        ("{{ namespace(__html__=m.expandtabs) | e }}", "keeps a method"),
        ("{{ m | wordwrap }}", "uses 'wordwrap'"),
        ("{% autoescape true %}{% endautoescape %}", "uses 'autoescape'"),
    ],
)
def test_failing_templates(tokenizer, template, message):
    with pytest.raises(InputError, match=message):
        shown(tokenizer, template)


def repeated(start, step, times=200):
    body = f"{{% for i in range({times}) %}}{{% set n.x = {step} %}}{{% endfor %}}"
    return f"{{% set n = namespace(x={start}) %}}{body}"


HUGE = [
    *("'a' * 10**10", "10**10 * [1]", "9**(9**9)", "range(10**9)", "range(0, 2**70, 2**61 - 1)"),
    *("m | center(10**10)", "m.ljust(10**10)", "m.zfill(10**10)", "1 | round(-10**9)"),
    *("'%9999999999d' % 1", "'%*d' % (10**10, 1)", "'%.9999999999f' | format(1)", "'%9999999999d' is odd"),
    *("'{:9999999999}'.format(1)", "'{:{}}'.format(1, 10**10)", "('{0}' * 9999).format(m * 10**6)"),
    *("(m * 10**5).replace('', m * 10**5)", "(m * 10**5).join(m * 10**4)", "range(9999) | join(m * 10**6)"),
    *("('\\n' * 9999) | indent(10**6)", "[[1]] | tojson(indent=10**10)", "[1] | batch(10**10, 0) | list"),
    *("[1] | slice(10**10) | list", "(m * 10**6) | list", "('a,' * 10**6).split(',')", "dict(*(m * 10**6))"),
    *("([[1]] * 10**5) | sum(start=[])", "(m * 10**6).rfind(m * 10**5 + 'x')", "strftime_now('%c' * 10**6)"),
    *("([{}] * 9999) | map(attribute='a', default=m * 10**6) | join", "[(m * 10**6) | safe] * 9999"),
]
RUNAWAY = [
    *(f"{{{{ {expression} }}}}" for expression in HUGE),
    *(repeated("m", "n.x + n.x"), repeated("m", "n.x ~ n.x"), repeated("3", "n.x * n.x")),
    *(repeated("[]", "[n.x, n.x]"), repeated("()", "(n.x,)"), repeated("0", "dict(a=n.x, b=n.x)")),
    repeated("0", "m * 10**6", 10**5),
    "{% set n = namespace(x=m * 10**6) %}{{ ([n] * 9999) | join(attribute='x') }}",
    "{% set n = namespace(x=m * 10**6) %}{{ ('{0.x}' * 9999).format(n) }}",
    "{% set x = m * 10**6 %}{% for i in range(9999) %}{{ x }}{% endfor %}",
    "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "{% macro f() %}{{ f(varargs, varargs) }}{% endmacro %}{{ f() }}",
    "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
    "{{ " + "(" * 5000 + ")" * 5000 + " }}",
    "{% for a in m %}" * 30 + "{% endfor %}" * 30,
    "x" * 50_001,
    "{{m}}" * 8001,
    "{{ dict([m * 10**6]) }}",
]


@pytest.mark.parametrize("template", RUNAWAY, ids=lambda template: template[-60:])
def test_limits(tokenizer, template):
    with pytest.raises(LimitError):
        shown(tokenizer, template)


def test_threads_do_not_share_a_rendering(tokenizer):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda count: shown(tokenizer, "{{ m }}<e>", "<e>" * count), range(300))
    assert list(results) == ["<e>" * count + "{e}" for count in range(300)]


def folder_with(folder, config=None, template=None):
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(toy_document(added_tokens=TOKENS)))
    if config is not None:
        (folder / "tokenizer_config.json").write_bytes(
            config if type(config) is bytes else json.dumps(config).encode()
        )
    if template is not None:
        (folder / "chat_template.jinja").write_bytes(template)
    return folder


def test_the_template_outlives_its_folder(tmp_path):
    folder = folder_with(
        tmp_path / "a", {"chat_template": "{{ bos_token }}a", "bos_token": {"content": "<s>"}}
    )
    loaded = tokenmill.load(folder)
    shutil.rmtree(folder)
    loaded.save(f"{tmp_path}/b/")
    for copy in (loaded, pickle.loads(pickle.dumps(loaded)), tokenmill.load(tmp_path / "b")):
        assert copy.encode_chat(HELLO) == [START, 97]
    with pytest.raises(InputError, match="would hide"):
        loaded.save(folder_with(tmp_path / "c", template=b"{{ 1 }}"))


def test_the_template_file_wins_however_it_was_saved(tmp_path):
    config = b'\xef\xbb\xbf{"chat_template": "{{ 1 }}",\r\n"eos_token": "<e>", "model_max_length": Infinity}'
    folder_with(tmp_path, config, b"\xef\xbb\xbfa\r\n{{ eos_token }}\r\n")
    assert tokenmill.load(tmp_path).encode_chat(HELLO) == [97, 10, END]


def test_named_templates(tmp_path):
    named = [{"name": name, "template": f"{{{{ '{name[0]}' }}}}"} for name in ("default", "tool_use", "rag")]
    encode = tokenmill.load(folder_with(tmp_path, {"chat_template": named})).encode_chat
    assert bytes(encode(HELLO) + encode(HELLO, tools=[{}]) + encode(HELLO, template="rag")) == b"dtr"
    with pytest.raises(InputError, match="pass its source"):
        encode(HELLO, template="other.jinja")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "no chat template"),
        (b"{", "tokenizer_config.json"),
        ({"chat_template": 1}, "tokenizer_config.json"),
    ],
)
def test_a_bad_config_fails_only_the_chat(tmp_path, config, message):
    loaded = tokenmill.load(folder_with(tmp_path, config))
    assert loaded.encode("a") == [97]
    with pytest.raises(InputError, match=message):
        loaded.encode_chat(HELLO)
