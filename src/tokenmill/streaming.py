"""A document too long to hold, as parts that encode to the same ids."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from tokenmill.kernels.engine.scanner import Scanner

# A seam is looked for in this many bytes at the end of a block first.
TAIL = 256
LONGEST_CHARACTER = 4


def cut_at_seams(blocks: Iterable[bytes], scanner: Scanner) -> Iterator[bytes]:
    """Regroup the blocks of one document at seams. Memory follows the longest run without one."""
    held: list[bytes] = []
    rest = b""
    for block in blocks:
        # The characters around a seam may lie in two small blocks. A large one is not worth copying for that.
        window = rest + block if len(block) <= TAIL else block
        if len(block) > TAIL:
            held.append(rest)
        seam = scanner.seam_after(window, max(len(window) - TAIL, 0))
        if seam == len(window):
            seam = scanner.seam_after(window, 0)
        if seam < len(window):
            yield b"".join([*held, memoryview(window)[:seam]])
            held, rest = [], window[seam:]
        else:
            held.append(window[: -2 * LONGEST_CHARACTER])
            rest = window[-2 * LONGEST_CHARACTER :]
    yield b"".join([*held, rest])


def placed(parts: Iterable[bytes]) -> Iterator[tuple[bytes, bool, bool]]:
    """Each part of one document, whether it resumes an earlier one, and whether another follows."""
    filled = filter(None, parts)
    part, resumes = next(filled, b""), False
    for following in filled:
        yield part, resumes, True
        part, resumes = following, True
    yield part, resumes, False
