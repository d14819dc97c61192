"""The files beside a tokenizer that hold its chat template. `load` keeps their bytes and parses nothing."""

import os

from tokenmill.limits import COMPANION_FILE_BYTES

CONFIG = "tokenizer_config.json"
TEMPLATE = "chat_template.jinja"
COMPANIONS = (CONFIG, TEMPLATE)

Companions = dict[str, bytes]


def read_companions(folder: str) -> Companions:
    """A file that is over the limit is kept only far enough to show it."""
    companions = {}
    for name in COMPANIONS:
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                companions[name] = file.read(min(os.fstat(file.fileno()).st_size, COMPANION_FILE_BYTES + 1))
    return companions


def has_template(companions: Companions) -> bool:
    return TEMPLATE in companions or b'"chat_template"' in companions.get(CONFIG, b"")
