"""A corpus, tokenized into shards for training."""

from tokenmill.packing.api import pack
from tokenmill.packing.manifest import Manifest

__all__ = ["Manifest", "pack"]
