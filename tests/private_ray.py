"""A real Ray cluster for a test's script, in namespaces where there is only loopback and every process is its own."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

PRIVATE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def run_privately(script, *arguments, **variables):
    """Gives what the script printed. Its processes end with it."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs `pip install 'tilec[ray]'`")
    if not all(map(shutil.which, ("unshare", "ip"))) or subprocess.run([*PRIVATE, "true"]).returncode:
        pytest.skip("needs `unshare`, `ip` and user namespaces, to keep the cluster to itself")
    command = [*PRIVATE, sys.executable, script, *arguments]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@contextmanager
def cluster(gpus=0):
    """Gives its address. The script is not connected to it."""
    assert os.getpid() == 1
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # a socket's path has 107 bytes at most
        # Without this file Ray asks metadata servers which cloud it is in, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(HOME=home, RAY_TMPDIR=home)
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
        from ray.cluster_utils import Cluster

        sizes = {"num_cpus": 2, "num_gpus": gpus, "object_store_memory": 2**27}
        started = Cluster(initialize_head=True, head_node_args={**sizes, "include_dashboard": False})
        assert started.address.startswith("127.0.0.1:")
        yield started.address


def workers_titled(title):
    """Ray puts a worker's job in its title."""
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if file.read_bytes().startswith(title):
                yield int(file.parent.name)
