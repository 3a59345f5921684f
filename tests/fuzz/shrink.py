"""Makes a failing case smaller, one safe change at a time, for as long as it fails in the same way."""

import copy
import re
from collections import Counter
from functools import partial

from .case import render, source_lines, words


def blocks(lines):
    yield lines
    for line in lines:
        yield from blocks(line.body) if line.body else ()
        yield from blocks(line.otherwise) if line.otherwise else ()


def drop_unread(case):
    """Removes assignments to names that nothing else mentions."""
    while True:
        mentions = Counter(words("\n".join(source_lines(case.body))))
        before = mentions.total()
        for block in list(blocks(case.body)):
            block[:] = [x for x in block if not (m := re.match(r"(\w+) = [^\n]*$", x.text)) or mentions[m[1]] > 1]
        if len(words("\n".join(source_lines(case.body)))) == before:
            return


def smaller(number):
    return sorted({n for n in (1, 8, 16, 64, number // 2, number // 8 * 8) if 0 < n < number})


def changes(case):
    """Functions that each change the case in place, the most promising first."""
    used = set(words(render(case)))
    for name in case.options:
        yield partial(case.options.pop, name)
    for block in list(blocks(case.body))[1:]:
        for at, line in reversed(list(enumerate(block))):
            if not re.match(r"\w+ = ", line.text) or line.body is not None or line.text[0] == "c":
                yield partial(block.pop, at)
            for text in line.simpler:
                yield partial(vars(line).update, text=text, simpler=[])
            if line.text.startswith("if "):
                yield partial(block.__setitem__, slice(at, at + 1), line.body)
    for name, length in case.dims.items():
        for shorter in smaller(length) if name in used else ():
            yield partial(case.dims.__setitem__, name, shorter)
    for name, size in case.constants.items():
        for less in smaller(size) if name in used else ():
            # Loops must not get longer, or sums could stop being exact.
            if all(case.dims[dim] <= less for dim in tiled_by(case, name)):
                yield partial(case.constants.__setitem__, name, less)
    for name, tensor in case.tensors.items():
        for key in tensor.storage if name in used else ():
            if key not in ("data", "pitch"):
                yield partial(tensor.storage.pop, key)


def tiled_by(case, size):
    headers = [line for line in source_lines(case.body) if "tile.tiles" in line and size in words(line)]
    return [word for line in headers if "tile.grid" not in line for word in words(line) if word in case.dims]


def shrink(case, failure, compare, attempts=200):
    """A smaller case and its failure. `compare(text)` is called at most `attempts` times."""
    tried, position, improved = {render(case)}, 0, False
    while len(tried) <= attempts:
        candidate = copy.deepcopy(case)
        change = next(iter(list(changes(candidate))[position:]), None)
        if change is None:
            if not improved:
                break
            position, improved = 0, False
            continue
        change()
        drop_unread(candidate)
        text = render(candidate)
        found = None if text in tried else compare(text)
        tried.add(text)
        if found and (found.stage, found.kind) == (failure.stage, failure.kind):
            case, failure, improved = candidate, found, True
        else:
            position += 1
    return case, failure
