import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from toy import added, toy_document

from tokenmill.cli import main

IN_CORPUS = "</span></div><script>document.title='corpus'</script><img src=x>"
IN_VOCABULARY = '"><img src=x onerror="document.title=1">'
IN_FILE_NAME = "<svg onload=document.title=2>&amp;{{7*7}}\u202e"
IN_TOKENIZER_NAME = '" onfocus="document.title=3" autofocus tabindex="0"><iframe>'
OFFLINE = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_markup_stays_text_in_a_browser(tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    tokenizer = tmp_path / f"{IN_TOKENIZER_NAME}.json"
    document = toy_document(added_tokens=[added(IN_VOCABULARY)], normalizer={"type": "Lowercase"})
    tokenizer.write_text(json.dumps(document))
    corpus, page = tmp_path / f"{IN_FILE_NAME}.txt", tmp_path / "page.html"
    corpus.write_text(f"A{IN_CORPUS}{IN_VOCABULARY}")
    assert main(["compare", str(tokenizer), "gpt2", "--input", str(corpus), "--html", str(page)]) == 0
    # The policy is a second defence. Without it, a lapse in escaping would run.
    unguarded, policies = re.subn(
        '<meta http-equiv="Content-Security-Policy"[^>]*>', "", page.read_text("utf-8")
    )
    assert policies == 1
    page.write_text(unguarded, "utf-8")

    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        browser,
        *OFFLINE,
        *as_root,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    unsanitized = {**os.environ, "LD_PRELOAD": ""}
    result = subprocess.run(command, env=unsanitized, capture_output=True, check=True, timeout=120)
    shown = Page(result.stdout.decode())

    assert not shown.tags & {"script", "img", "svg", "iframe", "link"}
    names = {name for name, _ in shown.attributes}
    assert names <= {"lang", "charset", "name", "content", "class", "style", "title", "dir", "rowspan"}
    assert f"Tokenizers compared: {IN_TOKENIZER_NAME}" in shown.text
    assert IN_CORPUS + IN_VOCABULARY in shown.text
    assert IN_FILE_NAME.replace("\u202e", r"\u202e") in shown.text
    assert ("title", f"256: {IN_VOCABULARY}") in shown.attributes
