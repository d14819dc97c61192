"""Offsets, words and masks, and the windows and padding of a model's input."""
