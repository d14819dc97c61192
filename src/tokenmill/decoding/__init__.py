"""The parts of decoding that run in Python: the steps themselves, and streams."""
