"""Repeats a call on PyTorch's GPU tensors without deriving anything again.

A shortcut is found by each tensor's shape, strides, dtype, device and alignment, and by the constants and options.
All that follows from those was checked when it was made, and it checks the rest. If it has any doubt it declines, and
the general path takes the call or says what is wrong with it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilec.generated import Source
from tilec.language.signature import Definition, TensorParameter
from tilec.language.specialisation import ALIGNMENT, constant_key
from tilec.runtime.arrays import HOST, Array, Narrow
from tilec.runtime.frameworks import PLAIN_TENSORS
from tilec.runtime.overlap import Separation

KEPT = 1024  # for each kernel or op

# Takes the arguments, the constants and the text of the options, and says whether it made the call.
Attempt = Callable[[tuple, dict[str, Any], str], bool]


def _packed(source: Any) -> tuple[int, tuple]:
    """The address and the form of a packed argument."""
    if not isinstance(source, Narrow) or type(memory := source.memory) not in PLAIN_TENSORS:
        raise KeyError
    address = memory.data_ptr()
    form = memory.shape, memory.stride(), memory.dtype, memory.device, memory.is_neg(), address % ALIGNMENT
    return address, (*form, source.storage, source.dtype, source.shape)


class Shortcuts:
    """Those of one signature. Each is a function of the arguments, the constants and each tensor's address."""

    def __init__(self, definition: Definition, table: dict) -> None:
        self._tensors = [i for i, p in enumerate(definition.parameters) if isinstance(p, TensorParameter)]
        self._table = table
        self._key: Callable[..., tuple] | None = None
        self.attempt: Attempt = lambda args, keywords, options: False

    def _reader(self, beginning: str, *ending: str) -> Callable[..., Any]:
        source = Source(["args", "keywords", "options"])
        plain, packed = source.value(PLAIN_TENSORS), source.value(_packed)
        source.add(beginning.format(table=source.value(self._table)), "try:")
        for n, i in enumerate(self._tensors):
            source.add(
                f"    t = args[{i}]",
                f"    if type(t) in {plain}:",
                f"        p{n} = t.data_ptr()",
                f"        f{n} = t.shape, t.stride(), t.dtype, t.device, t.is_neg(), p{n} % {ALIGNMENT}",
                f"    elif t is None: p{n} = f{n} = None",
                f"    else: p{n}, f{n} = {packed}(t)",
            )
        forms = "".join(f"f{n}, " for n in range(len(self._tensors)))
        key = f"({forms}options, tuple(keywords.items()) if keywords else None)"
        source.add(*(line.format(key=key, table=source.value(self._table)) for line in ending))
        return source.function()

    def begin(
        self, args: tuple, keywords: Mapping[str, Any], arrays: Sequence[Array | None], separation: Separation
    ) -> Source | None:
        """The checks of a call like this one, which has passed its own. None if it cannot have a shortcut."""
        for i, array in zip(self._tensors, arrays):
            memory = args[i].memory if isinstance(args[i], Narrow) else args[i]
            if array and (type(memory) not in PLAIN_TENSORS or array.device <= HOST or 0 in array.shape):
                return None
        if not any(arrays):
            return None
        source = Source(["args", "keywords", *(f"p{n}" for n in range(len(arrays)))])
        doubts = [f"not p{n}" for n, array in enumerate(arrays) if array]
        for i, j, low, high in separation.pairs:
            # Interleaved views have been told apart at this distance, and at no other.
            proved = arrays[j].address - arrays[i].address  # type: ignore[union-attr]
            doubt = f"{source.value(low)} < p{j} - p{i} < {source.value(high)}"
            doubts.append(f"{doubt} and p{j} - p{i} != {source.value(proved)}" if low < proved < high else doubt)
        for name, value in keywords.items():  # the table takes 1 for True, and 0.0 for -0.0
            given = f"keywords[{source.value(name)}]"
            if isinstance(value, int | str):
                doubts.append(f"type({given}) is not {source.value(type(value))}")
            else:
                differs = f"{source.value(constant_key)}({given}) != {source.value(constant_key(value))}"
                doubts.append(f"{given} is not {source.value(value)} and {differs}")
        source.add(*(f"if {doubt}: return False" for doubt in doubts))
        return source

    def keep(self, source: Source, args: tuple, keywords: Mapping[str, Any], options: str) -> None:
        if self._key is None:
            addresses = "".join(f", p{n}" for n in range(len(self._tensors)))
            self.attempt = self._reader(
                "if (latest := {table}.get(options)) and latest(args, keywords): return True",
                "    shortcut, {table}[options] = {table}[{key}]",
                "except (KeyError, TypeError, RuntimeError): return False",  # new, unhashable, or with no memory
                f"return shortcut(args, keywords{addresses})",
            )
            self._key = self._reader("pass", "finally: pass", "return {key}")
        if len(self._table) >= KEPT:
            self._table.clear()
        source.add("return True")
        latest, places = source.sibling(["args", "keywords"]), [f"args[{i}]" for i in self._tensors]
        if recognise(latest, keywords, dict(zip(places, (args[i] for i in self._tensors)))):
            latest.go_on_as(source)
        latest.add("return False")
        self._table[self._key(args, keywords, options)] = source.function(), latest.function()


def recognise(source: Source, keywords: Mapping[str, Any], values: Mapping[str, Any]) -> bool:
    """Writes a test that a call is like this one, for a third of what finding it by its forms costs.

    Calls often repeat, so the latest that was found is tried first. `values` has expressions for the arguments that
    matter, and the test leaves the n-th's address in `pn`. False, with nothing written, if it cannot tell.
    """
    tensors = {place: value for place, value in values.items() if type(value) in PLAIN_TENSORS}
    if not tensors or any(isinstance(value, Narrow) for value in values.values()):
        return False
    # This is what guards PyTorch's compiled graphs: on type, dtype, device, sizes, strides and dispatch keys.
    guards = sys.modules["torch"]._C._dynamo.guards.TensorGuards
    alike = guards(*tensors.values(), dynamic_dims_sizes=None, dynamic_dims_strides=None).check
    named = {f"keywords.get({source.value(name)}, keywords)": value for name, value in keywords.items()}
    others = {place: value for place, value in {**values, **named}.items() if type(value) not in PLAIN_TENSORS}
    doubts = [f"len(keywords) != {len(keywords)}" if keywords else "keywords"]
    doubts += [f"{place} is not {source.value(value)}" for place, value in others.items()]
    doubts.append(f"not {source.value(alike)}({', '.join(tensors)})")
    for n, (place, value) in enumerate(values.items()):
        if place in tensors:
            doubts.append(f"(p{n} := {place}.data_ptr()) % {ALIGNMENT} != {value.data_ptr() % ALIGNMENT}")
    source.add("try:", f"    if {' or '.join(doubts)}: return False", "except RuntimeError: return False")
    return True


def current_stream(source: Source, ordinal: int) -> str:
    return f"{source.value(sys.modules['torch']._C._cuda_getCurrentRawStream)}({source.value(ordinal)})"
