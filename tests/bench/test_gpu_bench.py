"""The benchmarks' racer on a GPU."""

from xml.etree import ElementTree

from tilec import tile
from tilec.bench import kernels, library, plot, racing, report
from tilec.tile import In, InOut, f32

N = tile.dims("N")


@tile.kernel
def axpy(x: In[N], y: InOut[N], by: f32):
    for n in tile.grid(tile.tiles(N, 1024)):
        y[n] += by * x[n]


def test_library_operations_and_a_kernel_are_checked_and_timed(gpu):
    def make():
        return [*gpu.randn(2, 2**24, device="cuda"), 0.5]

    arrays = library.Arrays(gpu, "cuda", tile.bf16, ())
    rows = [("matmul", {}), ("matmul", dict.fromkeys("MNK", 64)), ("attention", {"S": 1024}), ("softmax", {})]
    problems = [library.library_problem(name, sizes, arrays) for name, sizes in rows]
    problems.append(kernels.kernel_problem("axpy", axpy, {}, make, lambda x, y, by: y.add(x, alpha=by)))
    measured = report.measure(problems, "cuda", rounds=3, rest=0.01)
    print(measured)
    assert all(row.ratio and row.roofline and not row.failures for row in measured.rows)
    assert ElementTree.fromstring(plot.svg(measured)).tag.endswith("svg")


def test_an_entrant_that_raises_in_a_capture_does_not_stop_the_others(gpu):
    def eager_only(x, y):
        y.copy_(x)
        assert not gpu.cuda.is_current_stream_capturing()

    entrants = [racing.Entrant("eager", eager_only), racing.Entrant("clone", lambda x, y: x.clone())]
    problem = racing.Problem("copy", 0, lambda: [*gpu.randn(2, 2**24, device="cuda")], lambda x: x, entrants)
    failures = []
    assert list(racing.race(problem, 1, 0, lambda name, error: failures.append(name))) == ["clone"]
    assert failures == ["eager"]
