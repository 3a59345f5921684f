"""The registers that tell a thread where it is."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from tilec.sim.wave import Wave


def _block(wave: Wave, axis: int) -> Any:
    grid = wave.launch.grid
    return (wave.block_ids // math.prod(grid[:axis]) % grid[axis]).repeat(wave.geometry.block_width)


def _rank(wave: Wave) -> Any:
    return wave.geometry.block % wave.geometry.cluster


def _word(value: Callable[[Wave], Any], wave: Wave) -> Any:
    return np.asarray(value(wave)).astype(np.uint32)


_VALUES: dict[str, Callable[[Wave], Any]] = {
    **{f"%{name}.{axis}": lambda _: 0 for name in ("tid", "cluster_ctaid") for axis in "yz"},
    **{f"%{name}.{axis}": lambda _: 1 for name in ("ntid", "cluster_nctaid") for axis in "yz"},
    **{f"%{name}.y": partial(_block, axis=1) for name in ("ctaid", "clusterid")},
    **{f"%{name}.z": partial(_block, axis=2) for name in ("ctaid", "clusterid")},
    **{f"%{name}.y": lambda wave: wave.launch.grid[1] for name in ("nctaid", "nclusterid")},
    **{f"%{name}.z": lambda wave: wave.launch.grid[2] for name in ("nctaid", "nclusterid")},
    "%tid.x": lambda wave: wave.geometry.thread,
    "%ntid.x": lambda wave: wave.geometry.threads,
    "%ctaid.x": partial(_block, axis=0),
    "%nctaid.x": lambda wave: wave.launch.grid[0],
    "%clusterid.x": lambda wave: _block(wave, 0) // wave.geometry.cluster,
    "%nclusterid.x": lambda wave: wave.launch.grid[0] // wave.geometry.cluster,
    "%cluster_ctaid.x": _rank,
    "%cluster_ctarank": _rank,
    "%cluster_nctaid.x": lambda wave: wave.geometry.cluster,
    "%cluster_nctarank": lambda wave: wave.geometry.cluster,
    "%laneid": lambda wave: wave.geometry.lane,
    "%warpid": lambda wave: wave.geometry.thread // 32,
    "%lanemask_eq": lambda wave: 1 << wave.geometry.lane,
    "%lanemask_lt": lambda wave: (1 << wave.geometry.lane) - 1,
    "%lanemask_le": lambda wave: (2 << wave.geometry.lane) - 1,
    "%lanemask_gt": lambda wave: -2 << wave.geometry.lane,
    "%lanemask_ge": lambda wave: -1 << wave.geometry.lane,
    "%smid": lambda wave: wave.geometry.block % wave.launch.processors,
    "%nsmid": lambda wave: wave.launch.processors,
    "%dynamic_smem_size": lambda wave: wave.launch.shared_bytes,
    "WARP_SZ": lambda _: 32,
}
SPECIALS: dict[str, Callable[[Wave], Any]] = {name: partial(_word, value) for name, value in _VALUES.items()}
