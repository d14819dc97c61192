"""The steps between a text and its words: added tokens, normalizers and splits."""
