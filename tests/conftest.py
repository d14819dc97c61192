import os
import signal

import pytest

# A background job starts with Ctrl-C ignored, and would hand that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_table_cache(tmp_path_factory):
    """Unless told where the cache is, keep the tests' tables out of the user's."""
    os.environ.setdefault("TOKENMILL_CACHE", str(tmp_path_factory.mktemp("tables")))


def pytest_collection_modifyitems(items):
    """Once Ray has run in a process, its library can crash a forked child. So its tests come last."""
    items.sort(key=lambda item: item.path.name == "test_cluster.py")
