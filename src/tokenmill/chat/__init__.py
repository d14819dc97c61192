"""Conversations to ids, through the model's own template, with no way for a message to forge a turn."""
