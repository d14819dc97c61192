"""Which encoding each of OpenAI's models uses."""

from tokenmill.compat.errors import MissingKeyError
from tokenmill.compat.tiktoken.core import Encoding, get_encoding

_SIZES = ("ada", "babbage", "curie", "davinci")
_MODELS = {
    "o200k_base": ["o1", "o3", "o4-mini", "gpt-5", "gpt-4.1", "gpt-4o"],
    "cl100k_base": [
        *["gpt-4", "gpt-3.5", "gpt-3.5-turbo", "gpt-35-turbo", "davinci-002", "babbage-002"],
        *[f"text-embedding-{kind}" for kind in ("ada-002", "3-small", "3-large")],
    ],
    "p50k_base": [
        *["text-davinci-002", "text-davinci-003", "davinci-codex", "cushman-codex"],
        *[f"code-{size}-{version}" for size in ("davinci", "cushman") for version in ("001", "002")],
    ],
    "p50k_edit": ["text-davinci-edit-001", "code-davinci-edit-001"],
    "r50k_base": [
        *[
            form.format(size)
            for size in _SIZES
            for form in ("{}", "text-{}-001", "text-similarity-{}-001", "text-search-{}-doc-001")
        ],
        *["code-search-ada-code-001", "code-search-babbage-code-001"],
    ],
    "gpt2": ["gpt2", "gpt-2"],
}
# The first that fits is taken, so "ft:gpt-4o" comes before "ft:gpt-4".
_PREFIXES = {
    "o200k_base": [
        "o1-",
        "o3-",
        "o4-mini-",
        "gpt-5",
        "gpt-4.5-",
        "gpt-4.1-",
        "chatgpt-4o-",
        "gpt-4o-",
        "ft:gpt-4o",
    ],
    "o200k_harmony": ["gpt-oss-"],
    "cl100k_base": [
        *["gpt-4-", "gpt-3.5-turbo-", "gpt-35-turbo-"],
        *["ft:gpt-4", "ft:gpt-3.5-turbo", "ft:davinci-002", "ft:babbage-002"],
    ],
}

MODEL_TO_ENCODING = {model: name for name, models in _MODELS.items() for model in models}
MODEL_PREFIX_TO_ENCODING = {prefix: name for name, prefixes in _PREFIXES.items() for prefix in prefixes}


def encoding_name_for_model(model_name: str) -> str:
    by_prefix = (name for prefix, name in MODEL_PREFIX_TO_ENCODING.items() if model_name.startswith(prefix))
    if name := MODEL_TO_ENCODING.get(model_name) or next(by_prefix, None):
        return name
    raise MissingKeyError(f"the encoding of the model {model_name!r} is not known; name one to get_encoding")


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(encoding_name_for_model(model_name))
