"""The tables of the models, which turn a word into ids."""
