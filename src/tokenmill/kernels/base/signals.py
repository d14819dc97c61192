"""Lets Ctrl-C stop a loop that runs without the GIL."""

import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals


def check_signals() -> cython.int:
    """Raises what a signal's handler raises."""
    with cython.gil:
        return PyErr_CheckSignals()
