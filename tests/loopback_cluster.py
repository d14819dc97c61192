"""A real Ray cluster of two nodes that reaches only 127.0.0.1, and a corpus that kills its reader."""

import os
import signal
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

import tokenmill

LOOPBACK = "127.0.0.1"
ENVIRONMENT = {
    # Otherwise Ray finds its own address by opening a socket towards a public server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # A lost node is noticed in seconds.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_AUTH_TOKEN": os.urandom(32).hex(),
    "PYTHONPATH": os.pathsep.join([str(Path(tokenmill.__path__[0]).parent), str(Path(__file__).parent)]),
}
# Looking for TPUs may ask a cloud's metadata service.
NODE = {"node_ip_address": LOOPBACK, "num_cpus": 1, "resources": {"TPU": 0}, "include_dashboard": False}


@contextmanager
def two_nodes():
    with (
        mock.patch.dict(os.environ, ENVIRONMENT),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
    ):
        os.environ["RAY_TMPDIR"] = home
        pytest.importorskip("ray")
        from ray._private import ray_constants
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it was confined to loopback"
        cluster = Cluster()
        try:
            # The dashboard's process asks the metadata services even when it and usage statistics are off.
            with mock.patch.object(Node, "start_api_server"):
                cluster.add_node(**NODE, no_monitor=True)
            cluster.add_node(**NODE)
            yield cluster
        finally:
            cluster.shutdown()


class FatalCorpus(tokenmill.Corpus):
    """The first process to read a fifth batch dies by `kill -9`, and leaves the file `grave`."""

    grave: Path

    def batches(self, *arguments):
        for number, batch in enumerate(super().batches(*arguments)):
            if number == 4 and not self.grave.exists():
                self.grave.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield batch
