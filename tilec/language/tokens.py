"""Names for helpers and kernels, so that a framework's graph can refer to one by a string."""

from __future__ import annotations

import itertools
import weakref
from typing import Any

OWNERS: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_numbers = itertools.count()


def new_token(owner: Any, name: str) -> str:
    token = f"{name}#{next(_numbers)}"
    OWNERS[token] = owner
    return token
