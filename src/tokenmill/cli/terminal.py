"""Lines and progress for people. Whatever came from a user's text or file names is shown as plain text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tokenmill.printable import printable

# Progress is advanced by a number of units done.
Advance = Callable[[int], None]


def say(line: str = "") -> None:
    """Print one line of a command's result."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def note(line: str) -> None:
    """Print one line that is not part of the result, on standard error."""
    if sys.stderr:  # If it is closed, `print` would take standard output.
        print(printable(line), file=sys.stderr)


@contextmanager
def progress(label: str, total: int | None, *, in_bytes: bool = True) -> Iterator[Advance]:
    """Show the amount done, the rate and the time left, if standard error is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from rich import progress as bars
    from rich.console import Console

    amounts = [bars.DownloadColumn(), bars.TransferSpeedColumn()] if in_bytes else [bars.MofNCompleteColumn()]
    title = bars.TextColumn("{task.description}", markup=False)
    columns = [title, bars.BarColumn(), *amounts, bars.TimeRemainingColumn()]
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=total)
        yield lambda amount: bar.advance(task, amount)
