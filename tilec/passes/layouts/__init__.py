"""Gives every tile a layout, and inserts the conversions that remain."""

from __future__ import annotations

from tilec.ir.core import Kernel
from tilec.passes.context import Context
from tilec.passes.layouts.conversions import insert_conversions
from tilec.passes.layouts.inference import infer_layouts
from tilec.passes.layouts.views import clone_views
from tilec.passes.simplify import tidy


def assign_layouts(kernel: Kernel, context: Context) -> None:
    clone_views(kernel)
    infer_layouts(kernel, context)
    insert_conversions(kernel, context)
    tidy(kernel, context)
