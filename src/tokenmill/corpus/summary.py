"""What was read, and what was not."""

from collections import Counter

ALL_STRINGS = "all string values"


class Summary:
    """Counts that grow as a corpus is read. `skipped` is by reason, and `fields` by where the text was."""

    def __init__(self) -> None:
        self.documents = 0
        self.replaced = 0
        self.undecoded = 0
        self.skipped: Counter[str] = Counter()
        self.fields: Counter[str] = Counter()

    def add(self, other: "Summary") -> None:
        self.documents += other.documents
        self.replaced += other.replaced
        self.undecoded += other.undecoded
        self.skipped += other.skipped
        self.fields += other.fields

    def sources_of_text(self) -> list[str]:
        """A line for each field that records gave their text from."""
        return [
            f"Text from {field if field == ALL_STRINGS else f'the field {field!r}'}: {count:,} documents"
            for field, count in sorted((+self.fields).items())
        ]

    def losses(self) -> list[str]:
        """A line for each kind of thing that was skipped, replaced or left undecoded."""
        lines = [f"Skipped {reason}: {count:,}" for reason, count in sorted((+self.skipped).items())]
        if self.replaced:
            lines.append(f"Replaced undecodable sequences: {self.replaced:,}")
        if self.undecoded:
            lines.append(f"UTF-16 or UTF-32 files taken as bytes (pass --encoding): {self.undecoded:,}")
        return lines

    def lines(self) -> list[str]:
        return self.sources_of_text() + self.losses()
