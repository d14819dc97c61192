"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` if the block succeeds, and is deleted if not.

    Links are followed and permissions kept. A pipe or a device cannot be replaced, so it is yielded itself.
    """
    if os.path.exists(target) and not os.path.isfile(target):
        yield Path(target)
        return
    real = Path(os.path.realpath(target))
    scratch = real.with_name(f".{real.name}.{os.urandom(6).hex()}.partial")
    try:
        yield scratch
        with suppress(OSError):  # There is no old file, or the file system has no permissions.
            scratch.chmod(real.stat().st_mode)
        scratch.replace(real)
    except OSError as error:
        if error.filename == str(scratch):
            error.filename = str(target)
        raise
    finally:
        scratch.unlink(missing_ok=True)
