"""Finding the text in a record."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from tokenmill.corpus.streams import Stream
from tokenmill.corpus.summary import ALL_STRINGS

MOST_FIELDS_LISTED = 30
NULLS = "null values"


class BadRecord(Exception):
    """What is wrong with one record, and the remedy. The reader adds the place."""


class MissingField(BadRecord):
    def __init__(self, wanted: str, found: Iterable[str]) -> None:
        names = ", ".join(map(repr, islice(found, MOST_FIELDS_LISTED))) or "none"
        super().__init__(f"there is no field {wanted!r} (fields found: {names}); name one with --text_field")


def find_key(keys: Collection[str], path: str) -> tuple[str, str] | None:
    """The key that starts a dotted path, and the rest of the path. The exact spelling wins."""
    if path in keys:
        return path, ""
    first, _, rest = path.partition(".")
    if first in keys:
        return first, rest
    loose = {key.strip().casefold(): key for key in reversed(list(keys))}
    for name, remainder in ((path, ""), (first, rest)):
        if name.casefold() in loose:
            return loose[name.casefold()], remainder
    return None


class Picker:
    """Takes the texts out of parsed JSON. `keys` is the way to the last one, as its record spelled it."""

    def __init__(self, stream: Stream) -> None:
        self.settings, self.summary = stream.settings, stream.summary
        self.keys = tuple(self.settings.field.split("."))

    def texts(self, record: object) -> list[str]:
        if isinstance(record, str) and self.settings.text_field is None:
            return [record]
        try:
            values = list(self._follow(record, self.settings.field, ()))
        except KeyError:
            if not self.settings.all_strings:
                raise MissingField(self.settings.field, dict.fromkeys(_field_names(record))) from None
            texts, field = list(_strings(record)), ALL_STRINGS
        else:
            texts, field = [value for value in values if value is not None], ".".join(self.keys)
            self.summary.skipped[NULLS] += len(values) - len(texts)
        self.summary.fields[field] += len(texts)
        return texts

    def _follow(self, value: object, path: str, keys: tuple[str, ...]) -> Iterator[str | None]:
        if value is None:
            yield None
        elif isinstance(value, list):
            for item in value:
                yield from self._follow(item, path, keys)
        elif path:
            if not isinstance(value, dict) or not (found := find_key(value, path)):
                raise KeyError(path)
            yield from self._follow(value[found[0]], found[1], (*keys, found[0]))
        elif isinstance(value, str):
            self.keys = keys
            yield value
        elif isinstance(value, dict):
            raise MissingField(self.settings.field, _field_names(value, ".".join(keys) + "."))
        else:
            raise BadRecord(f"the field {'.'.join(keys)!r} holds {value!r}, which is not text")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _field_names(value: object, prefix: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _field_names(item, f"{prefix}{key}.")
    elif isinstance(value, list) and value:
        yield from _field_names(value[0], prefix)
    elif prefix:
        yield prefix.removesuffix(".")
