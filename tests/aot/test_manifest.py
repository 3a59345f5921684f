"""What a manifest may say, and how a bad one is refused."""

import re
import runpy
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tilec import tile
from tilec.aot import exports
from tilec.aot.interface import header
from tilec.aot.manifest import CHIPS, read_manifest
from tilec.cli.main import app
from tilec.runtime.op import Op

HERE = Path(__file__).parent
TEXT = (HERE / "v1/manifest.toml").read_text()
EXAMPLE = HERE.parents[1] / "examples/aot"
NOT_IDENTIFIERS = ["2x", "a-b", "é", "_a", "", "a\\n", "${x}", "../a"]


@cache
def kernels():
    return runpy.run_path(str(HERE / "v1/kernels.py"))


def read(tmp_path, data):
    (tmp_path / "m.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_manifest(tmp_path / "m.toml", lambda source: kernels())


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("targets", "target", "`target`: 'target' is not a key of a manifest; did you mean `targets`?"),
        ('"sm_90a"', '"sm_90"', "`targets`: 'sm_90' is not a target; did you mean `sm_90a`?"),
        ('["sm_90a"]', '"sm_90a"', "`targets` must be a list"),
        ('["sm_90a"]', "[]", "`targets` is empty"),
        ('["sm_90a"]', "[[1]]", "`targets`: '[1]' is not a target"),
        ("format = 1", "", "`format` is missing"),
        ("format = 1", "format = true", "`format` must be an integer"),
        ("format = 1", "format = 2\nnew = 1", "`format` is 2, and this tilec reads only format 1"),
        ("format = 1", "format = ", "it is not TOML"),
        ("format = 1", "format = 1\nx = " + "[" * 5000, "it is not TOML"),
        ("format = 1", "format = 1\n#" + "x" * 2**20, "more than 1048576 bytes"),
        ("format = 1", 'format = 1\ntuning = "none.json"', "`tuning`: there is no file"),
        *[('"demo"', f'"{name}"', "is not a C identifier") for name in NOT_IDENTIFIERS],
        ('"demo"', '"tilec_x"', "`name`"),
        ("functions.axpy", 'functions."a();b"', "`functions.a();b`: 'a();b' is not a C identifier"),
        ("functions.axpy", "functions.open", "two things named `demo_open`"),
        ("functions.axpy", "functions.widen_workspace", "two things named `demo_widen_workspace`"),
        ("buckets", "bucket", "`functions.widen.bucket`: 'bucket' is not a key of a function; did you mean `buckets`?"),
        ("py:axpy", "py:apxy", "'apxy' is not a kernel or an op of kernels.py; did you mean `axpy`?"),
        ("kernels.py:axpy", "axpy", "`functions.axpy.source`: write"),
        ("kernels.py:axpy", "ops:rmsnorm", "did you mean `rms_norm`?"),
        ('"kernels.py:axpy"', '"ops:fp8_matmul"\nconstants.x_per = "block"', "axpy.constants`: `x_per` must be one of"),
        ('dtype = "f16"', 'dtype = "fp16"', "`functions.product.dtype`: 'fp16' is not a dtype; did you mean `f16`?"),
        ('dtype = "f16"', "", "`functions.product.dtype` is missing"),
        ("BK = 64", "bk = 64", "constants.bk`: 'bk' is not a constant of product; did you mean `BK`?"),
        ("BK = 64", "", "`functions.product.constants.BK` is missing"),
        ("BK = 64", "BK = 2020-01-01", "`functions.product.constants.BK` must be a number"),
        ("warps = 2", "warp = 2", "did you mean `warps`?"),
        ("warps = 2", "warps = 99", "`functions.axpy.options`: the option `warps`"),
        ('["offset"]', '["x"]', "`functions.axpy.absent`: `x` is In[N], which is not optional"),
        ('absent = ["offset"]', 'transposed = ["x"]', "`functions.axpy.transposed`"),
        ('packed = ["codes"]', "", "list it under `packed` or `prepacked`"),
        ('packed = ["codes"]', 'packed = ["words", "codes"]', "`words` cannot also be packed"),
        ('words = "i4"', 'words = "i4", y = "f32"', "`functions.widen.dtypes.y` is f32, but"),
        ("K = 128", "K = -1", "`functions.widen.sizes.K` must be an integer from 0 up"),
        ("K = 128", "N = 128", "`functions.widen.buckets.N`"),
        ("K = 128", f"K = {list(range(200))}", "more than 256 combinations"),
        ('"kernels.py:totals"', '"ops:softmax"\ndtype = "f32"', "`functions.totals.sizes.W` is missing"),
    ],
    ids=lambda text: re.sub(r"\W+", "_", text)[:24],
)  # fmt: skip
def test_a_bad_manifest_names_its_key(tmp_path, old, new, message):
    assert old in TEXT
    with pytest.raises(tile.ArgumentError, match=re.escape(message)):
        read(tmp_path, TEXT.replace(old, new, 1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_from_windows_means_the_same(tmp_path, encoding):
    assert read(tmp_path, TEXT.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, TEXT)


def test_the_command_fails_in_one_message_and_writes_nothing(tmp_path):
    text = 'format = 1\nname = "x"\ntargets = ["sm_80"]\nfunctions.f = { source = "ops:matmul", dtype = "i32" }'
    (tmp_path / "m.toml").write_text(text)
    for name, message in ("m.toml", "`functions.f`: no call can succeed: `a` and `b` must"), ("none.toml", "none.toml"):
        result = CliRunner().invoke(app, ["build", str(tmp_path / name), "-o", str(tmp_path / "out")])
        assert result.exit_code == 1 and message in result.output and not (tmp_path / "out").exists()


def test_names_stay_text_in_the_header(tmp_path):
    n = tile.dims("größe")

    @tile.kernel
    def odd(default: tile.In[n], stream: tile.Out[n], NULL: tile.f32, é: tile.i8):
        pass

    (tmp_path / "m.toml").write_text(
        'format=1\nname="int"\ntargets=["sm_80"]\nfunctions.new={source="m:odd",dtype="f32"}'
    )
    functions = read_manifest(tmp_path / "m.toml", lambda source: {"odd": odd}).functions
    if not shutil.which("c++"):
        pytest.skip("needs c++")
    flags = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only", "-x", "c++", "-"]
    assert subprocess.run(["c++", *flags], input=header("int", functions).encode("ascii")).returncode == 0


@pytest.mark.parametrize("target", ["sm_90a", "sm_80", "gfx942"])
def test_the_example_traces_to_fast_and_general_routes(target):
    for function in read_manifest(EXAMPLE / "engine.toml", None).functions:
        launching = [route.general for route in function.routes(CHIPS[target].target, {}, None) if route.steps]
        assert launching == [False] * len(function.buckets.get("M", [0])) + [True]


@pytest.mark.parametrize("name", ["add_rms_norm", "layer_norm", "softmax", "swiglu"])
def test_the_other_library_functions_trace(tmp_path, name):
    text = f'format=1\nname="x"\ntargets=["sm_80"]\nfunctions.f={{source="ops:{name}",dtype="f16",sizes.W=[8,5000]}}'
    (function,) = read(tmp_path, text).functions
    assert [route.general for route in function.routes(CHIPS["sm_80"].target, {}, None) if route.steps] == [
        False,
        True,
    ] * 2


def test_the_serving_functions_trace_to_fast_and_general_routes():
    for function in read_manifest(HERE / "serving_functions.toml", None).functions:
        routes = function.routes(CHIPS["sm_90a"].target, {}, None)
        assert {route.general for route in routes if route.steps} == {False, True}, function.name


def test_the_manual_lists_each_library_function():
    listed = set(re.findall(r"`ops:(\w+)`", (HERE.parents[1] / "docs/aot.md").read_text()))
    assert listed - {"NAME"} == {name for name, value in vars(exports).items() if isinstance(value, Op)}
