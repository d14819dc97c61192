"""One reader for every kind of corpus. It streams, and plain text files import no heavy library."""

from tokenmill.corpus.batches import Batch
from tokenmill.corpus.reader import Corpus
from tokenmill.corpus.settings import ERRORS
from tokenmill.corpus.sources import FORMATS, Source
from tokenmill.corpus.summary import Summary

__all__ = ["ERRORS", "FORMATS", "Batch", "Corpus", "Source", "Summary"]
