"""Memory, UTF-8, hash tables and tries: what every other kernel builds on."""
