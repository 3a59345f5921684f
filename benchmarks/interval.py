"""The cycles that one trip of the attention loop takes, beside the scheduler's prediction. It needs Nsight Compute.

The measured figure is the whole kernel's cycles over the busiest processor's trips, so it includes the ends of loops.
"""

import csv
import subprocess
import sys

import torch

from benchmarks import tables
from benchmarks.kernels import library_attention

SHAPE, QUERIES = (2, 16, 8192, 128), 128
KERNELS = {"solved": library_attention, "source": library_attention.with_options(schedule="source")}


def main():
    arrays = [torch.randn(SHAPE, device="cuda", dtype=torch.bfloat16) for _ in range(4)]
    if sys.argv[1:] == ["launch"]:
        for kernel in KERNELS.values():
            kernel(*arrays)
        return torch.cuda.synchronize()
    profile = [
        "ncu",
        "--csv",
        "--clock-control=none",
        "--metrics=sm__cycles_elapsed.max",
        "--kernel-name=regex:attention",
    ]
    command = [*profile, sys.executable, "-m", "benchmarks.interval", "launch"]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    rows = csv.DictReader(line for line in lines if line.startswith('"'))
    notes = library_attention.compile(*arrays).explain().to_dict()["notes"]
    schedule = next(note for note in notes if "interval" in note)
    keys = int(next(note for note in notes if note["topic"].endswith("product"))["text"].split("x")[1])
    programs = SHAPE[0] * SHAPE[1] * SHAPE[2] // QUERIES
    trips = -(-programs // torch.cuda.get_device_properties().multi_processor_count) * -(-SHAPE[2] // keys)
    caption = f"Cycles for {keys} keys, whose lower bound is {schedule['lower_bound']}. {tables.hardware()}."
    tables.heading(caption, "Order", "Predicted", "Measured")
    for name, row, predicted in zip(KERNELS, rows, (schedule["played_interval"], schedule["source_interval"])):
        tables.row(name, predicted, f"{float(row['Metric Value'].replace(',', '')) / trips:.0f}")


if __name__ == "__main__":
    sys.exit(main())
