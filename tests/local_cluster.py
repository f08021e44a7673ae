"""A real Ray cluster on this computer, which contacts no other."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps every address on loopback.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_health_check_period_ms": "300",
}


class Node:
    def __init__(self, cluster, name, cpus, gpus, variables):
        self.name, self.home = name, cluster.folder / f"home-{name}"
        self.home.mkdir(exist_ok=True)
        arguments = [cluster.folder, name, cpus, gpus, *filter(None, [cluster.address])]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREPHRASE_")}
        inherited |= {k: v for k, v in os.environ.items() if k == "PREPHRASE_MODELS"}
        own = {"PREPHRASE_HOME": str(self.home), **cluster.variables, **variables}
        self._process = psutil.Popen(
            [sys.executable, "-P", Path(__file__).with_name("ray_node.py"), *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.home,
            env=inherited | _RAY_SETTINGS | own,
        )
        self.head_address = self._process.stdout.readline().strip()
        assert self.head_address, "the node did not start"

    @property
    def is_alive(self):
        return self._process.poll() is None

    def _family(self):
        with suppress(psutil.Error):
            return [self._process, *self._process.children(recursive=True)]
        return []

    def workers(self):
        found = []
        for process in self._family():
            with suppress(psutil.Error):
                found += [process] if "Host" in "".join(process.cmdline()[:1]) else []
        return found

    def kill(self):
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()
        self._process.wait()
        self._process.stdin.close()
        self._process.stdout.close()


class Cluster:
    """A command needs `variables` to join it. The first node is the head."""

    def __init__(self, folder):
        self.folder, self.address, self.nodes = folder, None, []
        self.variables = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}

    def add(self, name, cpus=1, gpus=0, **variables):
        self.nodes.append(node := Node(self, name, cpus, gpus, variables))
        self.address = node.head_address
        return node


@contextmanager
def local_cluster():
    # Ray keeps sockets here, and their paths must be short.
    with tempfile.TemporaryDirectory(
        prefix="ray", dir="/tmp", ignore_cleanup_errors=True
    ) as folder:
        cluster = Cluster(Path(folder))
        try:
            yield cluster
        finally:
            for node in reversed(cluster.nodes):
                node.kill()
