"""Every op of the IR."""

from tilec.ir.ops.arguments import Dim, Processors, Require, Scalar, Tensor
from tilec.ir.ops.control import Check, For, Grid, Hold, If, Launch, Print, While
from tilec.ir.ops.decoding import Decode
from tilec.ir.ops.elementwise import Bitcast, Constant, Convert, Elementwise, Live
from tilec.ir.ops.memory import Access, Atomic, Barrier, Load, Prefetch, Store
from tilec.ir.ops.products import Dot, Issue, ScaledDot, Wait
from tilec.ir.ops.reductions import Fold, Reduce, Scan
from tilec.ir.ops.shapes import Broadcast, Butterfly, Concat, Iota, Pad, Relayout, Reshape, Slice, Take, Transpose
from tilec.ir.ops.shared import (
    Copy,
    Gather,
    GetEnter,
    GetExit,
    PutEnter,
    PutExit,
    Read,
    Ring,
    Roles,
    Stage,
    Turn,
    Write,
)

__all__ = [
    "Access", "Atomic", "Barrier", "Bitcast", "Broadcast", "Butterfly", "Check", "Concat", "Constant", "Convert",
    "Copy", "Decode", "Dim", "Dot", "Elementwise", "Fold", "For", "Gather", "GetEnter", "GetExit", "Grid", "Hold",
    "If", "Iota", "Issue", "Launch", "Live", "Load", "Pad", "Prefetch",
    "Print", "Processors", "PutEnter", "PutExit", "Read", "Reduce", "Relayout", "Require",
    "Reshape", "Ring", "Roles", "Scalar", "ScaledDot", "Scan", "Slice", "Stage", "Store", "Take", "Tensor", "Transpose",
    "Turn", "Wait", "While", "Write",
]  # fmt: skip
