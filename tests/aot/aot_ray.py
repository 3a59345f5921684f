"""Builds a manifest twice on a Ray cluster of its own, and the second time kills a worker at its job.

It must be the first process of its own namespaces, so that there is only loopback, and every process is its own.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path


def busy_worker():
    for title in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if title.read_bytes().startswith(b"ray::_compile"):
                return int(title.parent.name)
    return None


def main(manifest, folder, home):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Without this file Ray asks metadata servers which cloud it is in, even with its statistics off.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(HOME=home, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray

    settings = {"num_cpus": 2, "num_gpus": 0, "include_dashboard": False, "object_store_memory": 2**27}
    address = ray.init("local", **settings, _temp_dir=home).address_info["gcs_address"]
    assert address.startswith("127.0.0.1:")
    command = [sys.executable, "-m", "tilec", "build", manifest, "--ray", address, "-o"]
    subprocess.run([*command, folder / "whole"], check=True)
    with subprocess.Popen([*command, folder / "wounded"]) as building:
        while not (worker := busy_worker()):
            assert building.poll() is None
            time.sleep(0.02)
        os.kill(worker, signal.SIGKILL)
        print("killed a worker")
    assert building.returncode == 0
    ray.shutdown()


if __name__ == "__main__":
    assert os.getpid() == 1
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # a socket's path has 107 bytes at most
        main(sys.argv[1], Path(sys.argv[2]), short)
