"""Launches a kernel on the simulator and reports what that took, for test_cache.py to run as a process."""

import json
import logging
import os
import resource
import signal
import sys
from pathlib import Path

import numpy as np

from tilec import tile
from tilec.tile import In, Out

N = tile.dims("N")


@tile.kernel
def double(x: In[N], y: Out[N]):
    for n in tile.grid(tile.tiles(N, 128)):
        y[n] = 2 * x[n]


if "killed" in sys.argv:  # with the lock held and the entry written, but not yet in place
    Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
if "full" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
logging.basicConfig(format="%(message)s", level="INFO")
x, y = np.arange(200, dtype=np.float32), np.zeros(200, np.float32)
if "together" in sys.argv:
    print(flush=True)
    sys.stdin.read()
with tile.simulate():
    double(x, y)
assert (y == 2 * x).all()
print(json.dumps(list(sys.modules)))
