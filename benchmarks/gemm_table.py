"""Makes `tilec/ops/tilings.json`: times tilings of `ops.matmul` on many shapes, and fits the model that picks one.

    python -m benchmarks.gemm_table measure 0 2 > times.jsonl    # on an H100; these seeds are the shipped table's
    python -m benchmarks.gemm_table fit times.jsonl              # needs SciPy

Only the tilings that the present table ranks near the top are timed, so a new tile starts with a neighbour's row.
"""

import argparse
import json
import multiprocessing
import statistics
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.gemm_shapes import sample
from tilec import tile
from tilec.ops import products, tilings
from tilec.ops.tilings import Tiling, Work, microseconds, splits_of, table, work_of

HELD_OUT = 1  # the seed of the sample on which the table is judged


def candidates(m, n, k):
    """With the time that the table predicts: each tile whole and at its two best splits, unless it is far behind."""
    own, common = table()
    found = {}
    for each in own:
        if each.bk <= max(k, 64) and (each.bm >= 64 or m <= 128):
            ways = {way: microseconds(work_of(way, 1, m, n, k), own[each], common) for way in splits_of(each, m, n, k)}
            found |= {way: ways[way] for way in [each, *sorted(ways, key=ways.get)[:2]]}
    best = min(found.values())
    near = [way for way in sorted(found, key=found.get) if found[way] < 1.5 * best]
    return near[: 5 if best > 2500 else 10 if best > 300 else 22], best


def launch(way, a, b, c, how="__call__"):
    """As `tunable_matmul` does, for a tiling that it might not think likely."""
    sizes = {"BM": way.bm, "BN": way.bn, "BK": way.bk}
    if way.splits == 1:
        return getattr(products.pinned(products._plain, way.options), how)(a, b, c, **sizes)
    sums = products.allocate(c, (way.splits, *c.shape), tile.f32)
    getattr(products.pinned(products._shares, way.options), how)(a, b, sums, **sizes)
    return getattr(products._add_shares, how)(sums, c)


def precompile(job):
    way, order = job
    square = tile.like((512, 512), tile.bf16)
    launch(way, square, square if order == "KN" else square.T, square, "precompile")


def measure(seeds):
    held_out = {shape[:3] for shape in sample(HELD_OUT)}
    shapes = dict.fromkeys(shape for seed in seeds for shape in sample(seed) if shape[:3] not in held_out)
    plans = {shape: candidates(*shape[:3]) for shape in shapes}
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.map(precompile, dict.fromkeys((way, shape[3]) for shape, (ways, _) in plans.items() for way in ways), 1)
    import torch

    torch.cuda.set_stream(torch.cuda.Stream())
    inputs, outputs = (torch.randn(2**30, device="cuda", dtype=torch.bfloat16) for _ in range(2))
    for shape, (ways, guess) in plans.items():
        calls = max(1, min(48, int(1000 / guess)))
        times = race(torch, [None, *ways], operands(inputs, outputs, calls, *shape), calls, guess, outputs[-(2**26) :])
        print(json.dumps([shape, list(times.items())]), flush=True)


def operands(inputs, outputs, calls, m, n, k, order):
    """Sets cut from two buffers: enough that none is still in L2 when its turn comes again."""
    a_size, b_size, c_size = (-(-size // 512) * 512 for size in (m * k, n * k, m * n))
    step, sets = a_size + b_size, []
    for i in range(max(1, min(calls, 2**30 // max(step, c_size), -(-75_000_000 // step)))):
        a, b, c = inputs[i * step :][: m * k], inputs[i * step + a_size :][: n * k], outputs[i * c_size :][: m * n]
        sets.append((a.view(m, k), b.view(k, n) if order == "KN" else b.view(n, k).T, c.view(m, n)))
    return sets


def race(torch, ways, sets, calls, guess, flush):
    """Microseconds a call for each tiling. None stands for cuBLAS."""
    expected, graphs, times = torch.mm(*sets[0][:2])[-70:], {}, defaultdict(list)
    for way in ways:
        run = (lambda a, b, c: torch.mm(a, b, out=c)) if way is None else lambda *abc, way=way: launch(way, *abc)
        sets[0][2][-70:].fill_(float("nan"))
        run(*sets[0])
        if not (sets[0][2][-70:] - expected).abs().max().item() < 0.06 * sets[0][0].shape[1] ** 0.5:
            raise ValueError(f"{way} gives a wrong result")
        graphs[way] = torch.cuda.CUDAGraph()
        graphs[way].capture_begin()
        for i in range(calls):
            run(*sets[i % len(sets)])
        graphs[way].capture_end()
    for _ in range(3):
        for way, graph in graphs.items():
            time.sleep(min(0.02, 0.004 + guess * calls * 2e-6) * (guess > 40))
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            flush.sum(), flush.sum(), start.record(), graph.replay(), end.record(), end.synchronize()
            times[way].append(start.elapsed_time(end) * 1000 / calls)
    return {way: min(each[1:]) for way, each in times.items()}


def fit(paths):
    from scipy.optimize import least_squares

    own, common = table()
    tiles, races = list(own), []
    for line in (line for path in paths for line in path.read_text().splitlines()):
        shape, ((_, cublas), *rows) = json.loads(line)
        ways = {Tiling(*way[:3], tuple(map(tuple, way[3])), way[4]): took for way, took in rows}
        races.append((shape[:3], cublas, {way: took for way, took in ways.items() if way._replace(splits=1) in own}))
    samples = [(number, way, took) for number, race in enumerate(races) for way, took in race[2].items()]
    number, took = np.array([each[0] for each in samples]), np.array([each[2] for each in samples])
    work = Work(*np.array([work_of(way, 1, *races[at][0]) for at, way, _ in samples]).T)
    which = np.array([tiles.index(way._replace(splits=1)) for _, way, _ in samples])
    weights = (np.array([min(race[2].values()) for race in races])[number] / took) ** 2
    start = np.log(np.maximum([*common, *(value for each in tiles for value in own[each])], 1e-4))

    def predict(logs):
        return microseconds(work, np.exp(logs[6:]).reshape(-1, 4)[which].T, np.exp(logs[:6]))

    def residuals(logs):
        """Only the order within a shape matters, so most of each shape's mean error is forgiven."""
        errors = np.log(predict(logs) / took)
        means = np.bincount(number, errors * weights) / np.bincount(number, weights)
        return np.concatenate([(errors - 0.8 * means[number]) * weights, 0.02 * (logs - start)])

    logs = least_squares(residuals, start, loss="soft_l1", f_scale=0.05, max_nfev=40).x
    values, guesses = [float(f"{value:.4g}") for value in np.exp(logs)], predict(logs)
    rows = [
        json.dumps({"tile": each[:3], "options": dict(each.options), "own": values[6 + 4 * i :][:4]})
        for i, each in enumerate(tiles)
    ]
    text = f'{{"common": {json.dumps(values[:6])}, "tiles": [\n' + ",\n".join(rows) + "\n]}\n"
    Path(tilings.__file__).with_suffix(".json").write_text(text)
    for name, choose in (
        ("the model's choice", lambda at: guesses[at].argmin()),
        ("the best", lambda at: took[at].argmin()),
    ):
        ratios = [race[1] / took[number == i][choose(number == i)] for i, race in enumerate(races)]
        print(
            f"{name}, over cuBLAS: geometric mean {statistics.geometric_mean(ratios):.3f}x, lowest {min(ratios):.3f}x"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function, kind in (measure, int), (fit, Path):
        command = commands.add_parser(function.__name__)
        command.add_argument("values", nargs="+", type=kind)
        command.set_defaults(function=function)
    arguments = parser.parse_args()
    arguments.function(arguments.values)


if __name__ == "__main__":
    main()
