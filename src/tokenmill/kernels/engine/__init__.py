"""Documents through the stages, the word cache and a model to ids, and ids back to text."""
