"""Builds libraries, and uses them from C and Python against a stand-in for the driver."""

import ctypes.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from private_ray import run_privately

from tilec import tile

HERE = Path(__file__).parent
ROOT, MANIFEST = HERE.parents[1], HERE / "v1/manifest.toml"
EXAMPLE = ROOT / "examples/aot"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all -O1"

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and `cc`")


def execute(*command, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | {k: str(v) for k, v in variables.items()}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def build(manifest, folder, *flags, **variables):
    return execute(sys.executable, "-m", "tilec", "build", manifest, "-o", folder, *flags, **variables).stdout


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def needs(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {' and '.join(missing)}")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    execute("cc", "-shared", "-fPIC", HERE / "stand_in.c", "-Wl,-soname,libcuda.so.1", "-o", folder / "libcuda.so.1")
    (folder / "libamdhip64.so.7").symlink_to("libcuda.so.1")
    return folder


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "a folder"
    build(MANIFEST, folder)
    return folder


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitized")
    build(MANIFEST, folder, CFLAGS=SANITIZERS)
    flags = [*SANITIZERS.split(), "-std=c99", *STRICT, "-D_POSIX_C_SOURCE=200809L", f"-I{folder}/include", "-pthread"]
    execute("cc", *flags, HERE / "statuses.c", folder / "lib/libdemo.a", "-ldl", "-o", folder / "statuses")
    return folder / "statuses"


def statuses(program, **variables):
    done = execute(program, **variables)
    assert not done.stderr
    return dict(line.split(": ", 1) for line in done.stdout.splitlines())


def scenarios(names, manifest, folder, driver, chip="sm_90a", processors=4):
    variables = {"LD_LIBRARY_PATH": driver, "STAND_IN_CHIP": chip, "STAND_IN_PROCESSORS": processors}
    done = execute(sys.executable, HERE / "aot_scenarios.py", names, manifest, folder, **variables)
    assert done.stdout.split() == [word for name in names.split(",") for word in (name, "passed")]


def test_it_launches_what_python_does_and_is_right_for_any_layout(library, driver, tmp_path):
    scenarios("parameters,results,refusals", MANIFEST, tmp_path, driver)


def test_misuse_returns_its_status_under_the_sanitizers(library, sanitized, driver):
    found = statuses(sanitized, LD_LIBRARY_PATH=driver)
    expected = {
        "no place for the context": "1 argument `context` is NULL",
        "no such device": "7 argument `device` is 5",
        "open": "0",
        "null context": "1 argument `context` is NULL",
        "query": "0",
        "bytes": "256",
        "null bytes": "1 argument `bytes`",
        "null data": "1 argument `x` has elements, but its data is NULL",
        "null tensor": "1 argument `means` is NULL",
        "null workspace": "1 argument `workspace` is NULL",
        "short workspace": "4 argument `workspace` has 255 bytes, and this call needs 256",
        "odd workspace": "4 argument `workspace` is not on a 16-byte boundary",
        "wrong shape": "2 argument `means` has the size 64 on axis 0, where Out[N, f32] has N; N = 63",
        "wrong shape in a query": "2 argument `means`",
        "wrong rank": "2 argument `x` has rank 1000, not 2",
        "negative size": "2 argument `x` has the size -9223372036854775808",
        "wild stride": "3 argument `x` has the stride",
        "huge size": "2 argument `x` has the size 9223372036854775807",
        "huge grid": "2 the grid of add_rows has more than 2147483647 programs",
        "odd address": "3 argument `x` is not on a 4-byte boundary",
        "self overlap": "3 argument `means` is written, but may overlap itself",
        "refused": "5 ValueError('100% of the rows",
        "size not built": "2 argument `codes` has the size 64 on axis 1, where In[N, K] has K; the library",
        "launches after failures": "0",
        "threads": "0 failures, 4000 launches",
        "left": "0 modules, 0 contexts",
    }
    assert {name: text[: len(expected[name])] for name, text in found.items()} == expected


def test_opening_fails_cleanly_under_the_sanitizers(sanitized, driver, tmp_path):
    execute("cc", "-shared", "-x", "c", os.devnull, "-o", tmp_path / "libcuda.so.1")
    assert statuses(sanitized, LD_LIBRARY_PATH=tmp_path)["open"].startswith("6 the driver has no cuInit")
    found = statuses(sanitized, LD_LIBRARY_PATH=driver, STAND_IN_CHIP="sm_89")
    assert (
        found["open"] == "7 GPU 0 is an sm_89 with 101376 bytes of shared memory, and the library is built for sm_90a"
    )
    found = statuses(sanitized, LD_LIBRARY_PATH=driver, STAND_IN_MODULES=2)
    assert found["open"] == "8 cuModuleLoadData failed with error 1: the stand-in refused"


@pytest.mark.skipif(ctypes.util.find_library("cuda") is not None, reason="this machine has a driver")
def test_a_missing_driver_is_a_status(sanitized):
    assert statuses(sanitized, LD_LIBRARY_PATH="")["open"].startswith("6 NVIDIA's driver was not found")


@pytest.mark.parametrize("compiler, language", [("cc", "c99"), ("c++", "c++98"), ("c++", "c++20")])
def test_the_header_is_strict_c_and_cpp(library, compiler, language):
    needs(compiler)
    flags = ["-x", language.rstrip("0123456789"), f"-std={language}", *STRICT, "-fsyntax-only"]
    assert not execute(compiler, *flags, library / "include/demo.h").stderr


def test_it_exports_only_its_prefix_and_needs_only_libc(library):
    needs("nm", "readelf")
    for flag, file in ("-g", "libdemo.a"), ("-D", "libdemo.so"):
        rows = [line.split() for line in execute("nm", flag, library / "lib" / file).stdout.splitlines()]
        assert {row[2].partition("_")[0] for row in rows if len(row) == 3} == {"demo"}
        used = {row[1].partition("@")[0] for row in rows if len(row) == 2}
        assert "dlopen" in used and not used & {"exit", "abort", "printf", "fprintf", "puts", "write", "malloc"}
    needed = [
        line for line in execute("readelf", "-d", library / "lib/libdemo.so").stdout.splitlines() if "NEEDED" in line
    ]
    assert needed and all(any(name in line for name in ("[libc.", "[libdl.", "[ld-linux")) for line in needed)


def test_cmake_and_pkg_config_find_a_moved_library(library, driver, tmp_path):
    needs("cmake", "c++", "pkg-config")
    moved = Path(shutil.copytree(library, tmp_path / "moved"))
    shutil.copy(HERE / "statuses.c", tmp_path / "statuses.cpp")
    lines = ["cmake_minimum_required(VERSION 3.18)", "project(user CXX)", "find_package(demo REQUIRED)"]
    for kind in "static", "shared":
        lines += [f"add_executable({kind} statuses.cpp)", f"target_link_libraries({kind} demo::{kind} pthread dl)"]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    execute("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={moved}")
    execute("cmake", "--build", tmp_path / "build")
    flags = execute("pkg-config", "--cflags", "--libs", "demo", PKG_CONFIG_PATH=moved / "lib/pkgconfig").stdout.split()
    flags += [f"-Wl,-rpath,{moved}/lib", "-pthread", "-ldl"]
    execute("cc", HERE / "statuses.c", *flags, "-o", tmp_path / "build/configured")
    for name in "static", "shared", "configured":
        assert statuses(tmp_path / "build" / name, LD_LIBRARY_PATH=driver)["threads"] == "0 failures, 4000 launches"


def test_a_build_from_windows_text_elsewhere_has_the_same_bytes(library, tmp_path):
    for name in "manifest.toml", "kernels.py":
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + (MANIFEST.parent / name).read_bytes().replace(b"\n", b"\r\n"))
    assert "0 cached" in build(tmp_path / "manifest.toml", tmp_path / "out", "--jobs", 1, TILEC_CACHE="off")
    assert contents(tmp_path / "out") == contents(library)


def test_a_rebuild_compiles_and_touches_only_what_changed(library, tmp_path):
    source, out = (
        Path(shutil.copytree(MANIFEST.parent, tmp_path / "source")),
        shutil.copytree(library, tmp_path / "out"),
    )
    kernels = source / "kernels.py"
    kernels.write_text(kernels.read_text().replace("alpha * x[n]", "alpha * x[n] * 2"))
    before = {name: (out / name).stat().st_ino for name in contents(out)}
    assert "(3 compiled" in build(source / "manifest.toml", out, "--jobs", 1)
    changed = {name for name in contents(out) if (out / name).stat().st_ino != before[name]}
    assert changed == {"inventory.json", "lib/libdemo.a", "lib/libdemo.so"}


def outline(data):
    """An inventory without what a newer compiler may change."""
    for function in data["functions"].values():
        function["kernels"] = sorted(
            {(key, type(value).__name__) for k in function["kernels"] for key, value in k.items()}
        )
    return data | {"compiler_version": "", "targets": {name: list(keys) for name, keys in data["targets"].items()}}


def test_format_1_keeps_its_interface(library):
    assert (library / "include/demo.h").read_text() == (HERE / "v1/demo.h").read_text()
    inventory = json.loads((library / "inventory.json").read_text())
    product = inventory["functions"]["product"]["kernels"]
    assert [kernel["general"] for kernel in product] == [False, False, True]
    assert all(0 < kernel["registers"] < 256 and kernel["shared_bytes"] > 8192 for kernel in product)
    assert outline(inventory) == outline(json.loads((HERE / "v1/inventory.json").read_text()))


def test_python_loads_it_with_no_solver_and_no_assembler(library, tmp_path):
    shutil.copytree(library, tmp_path, dirs_exist_ok=True)
    shutil.copy(HERE / "v1/inventory.json", tmp_path)
    script = """
import sys
sys.modules.update(dict.fromkeys(["z3", "cuda", "tilec.compiler", "tilec.backends", "tilec.aot"]))
from tilec import tile
print(tile.load_library(sys.argv[1]))
"""
    assert execute(sys.executable, "-c", script, tmp_path).stdout == "<library demo: axpy, product, totals, widen>\n"


@pytest.mark.parametrize(
    "text, message",
    [(None, "does not hold a library"), ("[", "does not hold"), ("[]", "does not hold"), ('{"format": 2}', "format 2"),
     ('{"format": 1, "name": "../x"}', "is not a name"), ('{"format": 1, "name": "x"}', "libx.so")],
)  # fmt: skip
def test_loading_refuses_other_folders(tmp_path, text, message):
    if text:
        (tmp_path / "inventory.json").write_text(text)
    with pytest.raises(tile.ArgumentError, match=message):
        tile.load_library(tmp_path)


def test_an_amd_library_runs_through_hip(driver, tmp_path):
    pytest.importorskip("llvmlite")
    source = json.dumps(f"{HERE}/v1/kernels.py:axpy")
    text = f'format = 1\nname = "amd"\ntargets = ["gfx942"]\n[functions.axpy]\nsource = {source}\n'
    text += 'dtype = "f32"\nabsent = ["offset"]'
    (tmp_path / "manifest.toml").write_text(text)
    scenarios("vectors", tmp_path / "manifest.toml", tmp_path / "out", driver, "gfx942")


@pytest.mark.long
@pytest.mark.parametrize("chip", ["sm_90a", "sm_80", "sm_86", "gfx942", "gfx950"])
def test_every_target_on_the_simulator(driver, tmp_path, chip):
    scenarios("results", MANIFEST, tmp_path / "demo", driver, chip)
    scenarios("library_functions", HERE / "library_functions.toml", tmp_path / "small", driver, chip)


@pytest.mark.long
@pytest.mark.parametrize("chip", ["sm_90a", "sm_80", "gfx942"])
def test_the_serving_functions_on_the_simulator(driver, tmp_path, chip):
    scenarios("serving_functions", HERE / "serving_functions.toml", tmp_path, driver, chip)


@pytest.mark.long
def test_the_example_builds_and_launches_what_python_does(driver, tmp_path):
    assert "for sm_90a, sm_80, gfx942" in build(EXAMPLE / "engine.toml", tmp_path / "all")
    scenarios("example", EXAMPLE / "engine.toml", tmp_path / "hopper", driver, processors=132)


@pytest.mark.long
def test_the_examples_program_on_a_gpu(gpu, tmp_path):
    needs("cmake", "nvcc")
    build(EXAMPLE / "engine.toml", tmp_path / "library")
    execute("cmake", "-S", EXAMPLE, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}/library")
    execute("cmake", "--build", tmp_path / "build")
    execute(sys.executable, EXAMPLE / "expected.py", tmp_path / "data")
    assert execute(tmp_path / "build/check_engine", tmp_path / "data").stdout.count("identical") == 12


@pytest.mark.long
def test_ray_gives_the_same_bytes_though_a_worker_is_killed(library, tmp_path):
    printed = run_privately(HERE / "aot_ray.py", MANIFEST, tmp_path, TILEC_CACHE="off")
    assert "killed a worker" in printed and printed.count("0 cached") == 2
    assert contents(tmp_path / "whole") == contents(tmp_path / "wounded") == contents(library)
