"""The tutorial's convolution against cuDNN's in channels-last, and its k-means against a product and an argmin."""

import runpy
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import torch
from torch.nn.functional import conv2d

from benchmarks.timing import Entrant, Problem, parse_arguments, report

DEVICE = "cuda"
FOLDER = Path(__file__).parents[1] / "examples"
# Batch, height and width, channels, filters, stride. Filters are 3x3, with a padding of 1.
CONVOLUTIONS = [(128, 28, 128, 128, 1), (128, 28, 256, 256, 1), (128, 28, 256, 512, 2)]
CLUSTERINGS = [(262144, 1024, 128), (65536, 8192, 128), (262144, 1024, 64)]  # points, centres, their width


def example(file, name):
    """Runs the example, with its own check, and gives its kernel."""
    sys.path.insert(0, str(FOLDER))
    with redirect_stdout(sys.stderr):  # standard output becomes the page's table
        return runpy.run_path(str(FOLDER / file))[name]


def random(*shape):
    return torch.randn(shape, device=DEVICE, dtype=torch.bfloat16)


def convolution(kernel, batch, side, channels, filters, stride):
    shape = batch, (side - 1) // stride + 1, (side - 1) // stride + 1, filters
    sizes = {"BM": 128, "BN": 256} if filters >= 256 else {"BM": 256, "BN": 128}

    def cudnn(x, w, y=None):
        return conv2d(x.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2), stride=stride, padding=1).permute(0, 2, 3, 1)

    def ours(x, w, y):
        kernel(x, w, y.view(-1, filters), stride=stride, padding=1, **sizes)

    return Problem(
        f"conv {batch}x{side}x{side}x{channels} to {filters} /{stride}",
        2 * torch.Size(shape).numel() * 9 * channels,
        lambda: (random(batch, side, side, channels), random(filters, 3, 3, channels), random(*shape)),
        cudnn,
        [Entrant("cuDNN", cudnn), Entrant("tilec", ours)],
    )


def clustering(op, count, clusters, width):
    """Each point lies near a centre, so that PyTorch's distances in bf16 give the same answer."""

    def make():
        centres = random(clusters, width)
        points = centres[torch.randint(clusters, (count,), device=DEVICE)] + random(count, width) / 2
        return points, centres, torch.empty(count, device=DEVICE, dtype=torch.int32)

    def theirs(points, centres, nearest=None):
        return torch.addmm(centres.square().sum(1) / 2, points, centres.T, alpha=-1).argmin(1)

    entrants = [Entrant("PyTorch", theirs), Entrant("tilec", op)]
    return Problem(f"k-means {count}x{width}, {clusters} centres", 2 * count * clusters * width, make, theirs, entrants)


def main():
    arguments = parse_arguments(__doc__, [], rounds=5)
    convolve, assign = (
        partial(example(*source).with_options(**arguments.options), **arguments.constants)
        for source in (("08_convolution.py", "convolve"), ("09_kmeans.py", "assign"))
    )
    problems = [convolution(convolve, *row) for row in CONVOLUTIONS] + [clustering(assign, *row) for row in CLUSTERINGS]
    return report(problems, arguments)


if __name__ == "__main__":
    sys.exit(main())
