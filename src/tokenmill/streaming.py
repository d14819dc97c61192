"""A document too long to hold, as parts that encode to the same ids."""

from __future__ import annotations

from tokenmill.kernels.texts import Texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from tokenmill.kernels.scanner import Scanner

# A seam is looked for in this many bytes at the end of a block first.
TAIL = 256
LONGEST_CHARACTER = 4


def parts_of(blocks: Iterable[bytes], scanner: Scanner) -> Iterator[Texts]:
    """Regroup the blocks of one document at seams. Memory follows the longest run without one."""
    held: list[bytes] = []
    context = b""
    resumes = False
    for block in blocks:
        # The characters around a seam may lie in two blocks.
        window = context + block
        seam = scanner.seam_after(window, max(len(window) - TAIL, 0))
        if seam == len(window):
            seam = scanner.seam_after(window, 0)
        held.append(block)
        context = window[-2 * LONGEST_CHARACTER :]
        if seam < len(window):
            text = b"".join(held)
            cut = len(text) - (len(window) - seam)
            yield Texts([text[:cut]], resumes, True)
            held, context, resumes = [text[cut:]], text[cut:][-2 * LONGEST_CHARACTER :], True
    yield Texts([b"".join(held)], resumes)
