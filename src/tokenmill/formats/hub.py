"""Tokenizer files from the Hugging Face Hub."""

from collections.abc import Sequence
from contextlib import suppress

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from tokenmill.encodings import ENCODING_NAMES
from tokenmill.errors import InputError
from tokenmill.formats.companions import COMPANIONS


def download(
    repository: str, revision: str | None, layouts: Sequence[Sequence[str]], token: str | None = None
) -> list[str]:
    """The local paths of the first set of files that the repository has."""
    try:
        for layout in layouts:
            with suppress(EntryNotFoundError):
                paths = [hf_hub_download(repository, name, revision=revision, token=token) for name in layout]
                for name in COMPANIONS:
                    with suppress(EntryNotFoundError):
                        hf_hub_download(repository, name, revision=revision, token=token)
                return paths
        reason = "no tokenizer file could be fetched"
    except Exception as error:  # The client raises its own errors, its HTTP library's, and OSError.
        reason = str(error).partition("\n")[0]
    raise InputError(
        f"{repository!r} is not a file or a folder, and the Hugging Face Hub did not give it ({reason}); "
        f"check the name and the network, or use one of {', '.join(ENCODING_NAMES)}"
    )
