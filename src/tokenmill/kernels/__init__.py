"""The compiled loops, in Cython's pure-Python mode. They read tables and know nothing of files or options."""
