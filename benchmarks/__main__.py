"""Runs the commands that the performance page quotes, and replaces its tables and plots with their output."""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "performance.md"
FIGURES = re.compile(r"^`python (?P<command>-m benchmarks\.[^`]+)`\n\n(?P<output>.*?)^<!-- end -->$", re.M | re.S)


def with_output(page, command, output):
    found = next(found for found in FIGURES.finditer(page) if found["command"] == command)
    return f"{page[: found.start('output')]}{output.strip()}\n\n{page[found.end('output') :]}"


def regenerate(path, wanted=""):
    """Gives the commands that failed, whose old figures stay."""
    page, failed = path.read_text(encoding="utf-8"), []
    for command in [found["command"] for found in FIGURES.finditer(page) if re.search(wanted, found["command"])]:
        print(f"python {command}", flush=True)
        done = subprocess.run([sys.executable, *shlex.split(command)], cwd=ROOT, stdout=subprocess.PIPE, text=True)
        print(done.stdout, flush=True)
        if done.returncode:
            failed.append(command)
        else:
            page = with_output(page, command, done.stdout)
            path.write_text(page, encoding="utf-8")
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wanted", nargs="?", default="", metavar="REGEX", help="run only the commands that match")
    if failed := regenerate(PAGE, parser.parse_args().wanted):
        sys.exit("These failed, and keep their old figures:" + "".join(f"\n  python {each}" for each in failed))
