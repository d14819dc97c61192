"""Counting words, and merging their pairs."""
