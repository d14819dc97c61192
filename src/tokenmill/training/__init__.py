"""Training: words are counted, then merged. Existing vocabularies grow and shrink by the same means."""
