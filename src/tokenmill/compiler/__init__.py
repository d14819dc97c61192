"""Spec to flat tables, in ordinary Python. It runs once for a tokenizer; the result is cached."""
