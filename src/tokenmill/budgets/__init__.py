"""Fitting text to a number of tokens. A budget counts what `count(text, False, special="text")` does."""
