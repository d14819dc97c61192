"""The tokens in each file of a corpus."""

from __future__ import annotations

from tokenmill.errors import naming
from tokenmill.threads import map_in_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tokenmill.corpus import Batch, Corpus
    from tokenmill.kernels.engine.encoder import Special
    from tokenmill.tokenizer import Tokenizer


def count_files(
    corpus: Corpus,
    tokenizer: Tokenizer,
    add_special_tokens: bool = False,
    special: Special = "text",
    threads: int | None = None,
    *,
    ray: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> dict[str, int]:
    """Each file's name with its tokens, in order. With `ray`, the cluster at that address does the work."""
    counts: dict[str, int] = {}
    if ray is None:

        def count(batch: Batch) -> dict[str, int]:
            with naming(batch.name):
                output = tokenizer._encode_all(batch.texts(), add_special_tokens, special, 1, counting=True)
            return {batch.name: output.count}  # type: ignore[attr-defined]

        batches = corpus.batches_for(tokenizer._scanner(), progress)
        shares = map_in_order(count, batches, threads, lambda batch: batch.size)
    else:
        from tokenmill.cluster import map_corpus

        shares = map_corpus(
            ray, count_files, corpus, tokenizer, add_special_tokens, special, 1, progress=progress
        )
    for share in shares:
        for name, tokens in share.items():
            counts[name] = counts.get(name, 0) + tokens
    return counts
