"""Encoding with offsets, words, masks, truncation and padding, as tokenizers 0.23.3 does it."""
