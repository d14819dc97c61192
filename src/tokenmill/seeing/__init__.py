"""Looking at tokens: where they fall in a text, and how several tokenizers fare on a corpus."""
