"""Deletes each barrier, wait and fence of a PTX text in turn, to see that the simulator misses it."""

import re
from collections import Counter

from tilec.errors import SimulationError

ORDERING = re.compile(
    r"^[ \t]*(?P<guard>@\S+ )?(?P<opcode>"
    r"(?:bar|barrier|fence|membar|wgmma\.(?:fence|commit|wait)|cp\.async(?:\.bulk)?\.(?:commit|wait|mbarrier)"
    r"|mbarrier\.(?:try_wait|test_wait|arrive|expect_tx))[\w.:]*)(?P<operands>[^;]*);",
    re.MULTILINE,
)


def mutants(text):
    """Gives each statement's name, such as "bar.sync #2" for the second of that opcode, and the text without it."""
    seen = Counter()
    for found in ORDERING.finditer(text):
        opcode = re.sub(r"\.(shared::\w+|shared|b64|parity|aligned)\b", "", found["opcode"])
        seen[opcode] += 1
        result = found["operands"].partition(",")[0]
        passes = f"{found['guard'] or ''}mov.pred {result}, 1;" if re.search("try_wait|test_wait", opcode) else ""
        yield f"{opcode} #{seen[opcode]}", text[: found.start()] + passes + text[found.end() :]


def survivors(text, launch):
    """The names of the statements whose deletion `launch(text)` does not report. The whole text must run clean."""
    launch(text)
    missed = []
    for name, mutant in mutants(text):
        try:
            launch(mutant)
        except SimulationError as error:
            assert "unknown" not in error.cause, error
        else:
            missed.append(name)
    return missed
