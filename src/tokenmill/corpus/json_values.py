"""JSON: one record, an array of them, or one after another. Only one record is held at a time."""

import json
import re
from collections.abc import Iterator

from tokenmill.corpus import json_lines
from tokenmill.corpus.batches import Batch
from tokenmill.corpus.fields import BadRecord, Picker
from tokenmill.corpus.records import check_size, gathered, reject
from tokenmill.corpus.streams import Stream
from tokenmill.errors import InputError

CONTENT = re.compile(r"[^ \t\r\n]|\Z")
# Many files named .json are JSON Lines, whose reader is faster and can step over a broken record.
LINES_OF_OBJECTS = re.compile(rb"\s*\{.*\}\s*\n\{")
# A parser that stops this close to the end of the text in hand may only lack the rest.
LONGEST_LITERAL = len(r"\ud83d\ude00")


def read(stream: Stream) -> Iterator[Batch]:
    if LINES_OF_OBJECTS.match(stream.head, len(stream.mark)):
        return json_lines.read(stream)
    return gathered(stream, _texts(stream))


def _texts(stream: Stream) -> Iterator[str]:
    picker, window = Picker(stream), _Window(stream)
    for record in window.records():
        try:
            yield from picker.texts(record)
        except BadRecord as fault:
            reject(stream, fault, window.place)
        except RecursionError:
            raise window.broken("Nested too deeply") from None


class _Window:
    """The text in hand. The current record is from `start` to `at`, and `lines` lie before the text."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.blocks = stream.decoded_blocks()
        self.decoder = json.JSONDecoder()
        self.text = ""
        self.start = self.at = self.lines = self.number = 0

    def records(self) -> Iterator[object]:
        while self._peek():
            if not self._take("["):
                yield self._value()
            elif not self._take("]"):
                yield self._value()
                while not self._take("]"):
                    if not self._take(","):
                        raise self.broken("Expecting ',' or ']'")
                    yield self._value()

    def place(self) -> str:
        line = self.lines + self.text.count("\n", 0, self.start) + 1
        return f"line {line:,}, record {self.number:,}"

    def broken(self, reason: str) -> InputError:
        return InputError(
            f"{self.stream.source}, {self.place()}: this is not JSON ({reason}); repair the file, or pass "
            "--input_format text, or for a record a line --input_format jsonl --errors skip"
        )

    def _peek(self) -> str:
        """The next character that is not white space, or none at the end."""
        while True:
            found = CONTENT.search(self.text, self.at)
            assert found
            self.start = self.at = found.start()
            if found[0] or not self._read_more():
                return found[0]

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self.at += found
        return found

    def _value(self) -> object:
        self._peek()
        self.number += 1
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (cut_short and self._read_more()):
                    self.start = error.pos
                    raise self.broken(error.msg) from None
            except (ValueError, RecursionError):
                raise self.broken("Nested too deeply, or a number of thousands of digits") from None
            else:
                if not (self._is_near_end(end) and self._read_more()):
                    self.at = end
                    return value

    def _is_near_end(self, position: int) -> bool:
        return position + LONGEST_LITERAL >= len(self.text)

    def _read_more(self) -> bool:
        """At least doubles the unread text, so that a long record is parsed only a few times."""
        unread = len(self.text) - self.at
        check_size(self.stream, unread)
        more, size = [], 0
        for block in self.blocks:
            more.append(block)
            size += len(block)
            if size > unread:
                break
        if size:
            self.lines += self.text.count("\n", 0, self.at)
            self.text, self.start, self.at = "".join([self.text[self.at :], *more]), 0, 0
        return size > 0
