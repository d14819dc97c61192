import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_table_cache(tmp_path_factory):
    """Unless told where the cache is, keep the tests' tables out of the user's."""
    os.environ.setdefault("TOKENMILL_CACHE", str(tmp_path_factory.mktemp("tables")))
