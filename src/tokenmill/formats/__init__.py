"""Files to specs, and specs to files."""
