"""Builds a manifest twice on a Ray cluster of its own, and the second time kills a worker at its job."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from private_ray import cluster, workers_titled

with cluster() as address:
    command, folder = [sys.executable, "-m", "tilec", "build", sys.argv[1], "--ray", address, "-o"], Path(sys.argv[2])
    subprocess.run([*command, folder / "whole"], check=True)
    with subprocess.Popen([*command, folder / "wounded"]) as building:
        while not (worker := next(workers_titled(b"ray::_compile"), None)):
            assert building.poll() is None
            time.sleep(0.02)
        os.kill(worker, signal.SIGKILL)
        print("killed a worker")
    assert building.returncode == 0
