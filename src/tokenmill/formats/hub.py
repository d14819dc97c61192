"""Tokenizer files from the Hugging Face Hub."""

from collections.abc import Sequence
from contextlib import suppress

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from tokenmill.encodings import ENCODING_NAMES
from tokenmill.errors import InputError
from tokenmill.formats.companions import COMPANIONS


def download(
    repository: str, revision: str | None, layouts: Sequence[Sequence[str]], token: str | None = None
) -> list[str]:
    """The local paths of the first set of files that the repository has."""

    def fetch(name: str) -> str | None:
        """None if the repository lacks the file. Without the network, only the cache can vouch for that."""
        try:
            return hf_hub_download(repository, name, revision=revision, token=token)
        except LocalEntryNotFoundError:
            if try_to_load_from_cache(repository, name, revision=revision) is None:
                raise
        except EntryNotFoundError:
            pass
        return None

    try:
        for layout in layouts:
            paths = [path for path in map(fetch, layout) if path]
            if len(paths) == len(layout):
                for name in COMPANIONS:
                    with suppress(LocalEntryNotFoundError):
                        fetch(name)
                return paths
        reason = "no tokenizer file could be fetched"
    except Exception as error:  # The client raises its own errors, its HTTP library's, and OSError.
        reason = str(error).partition("\n")[0]
    raise InputError(
        f"{repository!r} is not a file or a folder, and the Hugging Face Hub did not give it ({reason}); "
        f"check the name and the network, or use one of {', '.join(ENCODING_NAMES)}"
    )
