"""Regexes in the dialects of tokenizers and tiktoken, and the machines that run them (docs/patterns.md)."""
