"""Fuzzes a range of seeds on the simulator, or replays a saved case.

python -m tests.fuzz 0:500 --save failures/
python -m tests.fuzz failures/seed_17.py
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from . import narrow

sys.path.insert(0, str(Path(__file__).parents[1]))  # as pytest does

from .case import render
from .compare import compare, simulated
from .kernels import generate
from .shrink import shrink

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("cases", help="START:STOP, or a saved case")
parser.add_argument("--target", default="sm_90a")
parser.add_argument("--narrow", action="store_true", help="with packed and prepacked inputs")
parser.add_argument("--save", type=Path, help="shrink the first failure of each kind into this folder")
parser.add_argument("--attempts", type=int, default=200, help="how many smaller cases to try")
settings = parser.parse_args()
check = partial(compare, launch=simulated(settings.target), target=settings.target)

if settings.cases.endswith(".py"):
    failure = check(Path(settings.cases).read_text())
    print(failure or "agrees")
    sys.exit(bool(failure))

seeds, failed = range(*map(int, settings.cases.split(":"))), []
for seed in seeds:
    case = (narrow.generate if settings.narrow else generate)(seed)
    if failure := check(render(case)):
        print(f"seed {seed}: {failure.stage}: {failure.kind}: {failure.summary}", flush=True)
        if settings.save and (failure.stage, failure.kind) not in failed:
            case, smallest = shrink(case, failure, check, settings.attempts)
            settings.save.mkdir(parents=True, exist_ok=True)
            comment = "".join(f"# {line}\n" for line in str(smallest).splitlines())
            (settings.save / f"seed_{seed}.py").write_text(f"{render(case)}\n{comment}")
        failed.append((failure.stage, failure.kind))
print(f"{len(seeds) - len(failed)} of {len(seeds)} agree")
sys.exit(bool(failed))
