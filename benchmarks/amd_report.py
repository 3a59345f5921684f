"""Runs the tests and the benchmarks on an AMD GPU, and writes one report to send to tilec's maintainers."""

import argparse
import platform
import shlex
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from tilec.errors import DeviceError
from tilec.runtime.hip import hip_driver

ROOT = Path(__file__).parents[1]
PACKAGES = ("tilec", "torch", "triton", "llvmlite", "hip-python", "numpy")
KEPT_LINES = 300  # of each step's output
_PYTEST = ["-m", "pytest", "-q", "--tb=short", "--engine", "hip", "-k", "hip"]
# Each runs in a process of its own, so that a fault on the GPU ends only that step.
STEPS = {
    **{
        f"Conformance: {path.stem.removeprefix('test_')}": [*_PYTEST, str(path.relative_to(ROOT))]
        for path in sorted(ROOT.glob("tests/conformance/test_*.py"))
    },
    "Arithmetic": [*_PYTEST, "tests/backends/test_arithmetic_engines.py"],
    "Library": [*_PYTEST, "tests/ops"],
    "Random kernels": [*_PYTEST, "tests/fuzz"],
    "Speed": ["-m", "benchmarks.amd"],
}


def run_step(arguments, seconds):
    """Its verdict and its output."""
    command = [sys.executable, *arguments]
    try:
        done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=seconds)
    except subprocess.TimeoutExpired as error:
        return f"FAILED: not finished after {seconds} s", error.output or b""
    return f"FAILED with status {done.returncode}" if done.returncode else "passed", done.stdout


def write_report(path, gpu, steps, seconds):
    """Writes as it goes, so that a hang leaves the steps before it. Gives the number that failed."""
    versions = sorted({f"{each.name} {each.version}" for each in distributions() if each.name in PACKAGES})
    failures = 0
    with open(path, "w", encoding="utf-8") as report:
        print(f"# tilec on {gpu}\n\nPython {platform.python_version()}, {', '.join(versions)}", file=report, flush=True)
        for name, arguments in steps.items():
            verdict, output = run_step(arguments, seconds)
            failures += verdict != "passed"
            lines = [f"$ python {shlex.join(arguments)}", *output.decode(errors="replace").splitlines()[-KEPT_LINES:]]
            print(f"\n## {name}: {verdict}\n", *(f"    {line}" for line in lines), sep="\n", file=report, flush=True)
            print(f"{name}: {verdict}", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("amd-report.md"))
    parser.add_argument("--seconds", type=int, default=1800, help="the most that one step may take")
    arguments = parser.parse_args()
    try:
        import torch  # before hip-python, as in any program that uses both

        driver = hip_driver(0)
    except (ImportError, DeviceError) as error:
        sys.exit(f"The report needs an AMD GPU, ROCm, and PyTorch built for it: {error}")
    if not (torch.version.hip and torch.cuda.is_available()):
        sys.exit(f"{driver.name} is here, but this PyTorch cannot use it: install a build for ROCm.")
    gpu = f"{driver.name} ({driver.target.name}, {driver.processors} CUs, HIP {torch.version.hip})"
    try:
        failures = write_report(arguments.output, gpu, STEPS, arguments.seconds)
    except OSError as error:
        sys.exit(f"The report cannot be written: {error}")
    print(f"Wrote {arguments.output}. Please send it, whether or not anything failed.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
