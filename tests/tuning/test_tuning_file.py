"""The tuning file: old versions, stale entries, damage, and several writers."""

import json
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tilec import tile
from tilec.options import Options
from tilec.runtime.frameworks import describe
from tilec.targets.target import target_named
from tilec.tuning import lookup, table

pytestmark = pytest.mark.usefixtures("simulated")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A checkout with a kernel and its committed file. Gives the file."""
    shutil.copytree(Path(__file__).parent / "version_1", tmp_path, dirs_exist_ok=True)
    monkeypatch.delenv("TILEC_TUNING")
    return tmp_path / "doubling.tuning.json"


def load(project, old="", new=""):
    source = project.with_name("doubling.py")
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    return runpy.run_path(str(source))["double"]


def arguments():
    return np.ones(100, np.float32), np.zeros(100, np.float32), np.zeros(1, np.int32)


def used(kernel):
    kernel(*(arrays := arguments()))
    return arrays[2][0]


def tune(kernel):
    settings = {"workers": 0, "vary": False, "tolerance": np.inf, "force": True}
    return kernel.autotune(*arguments(), clock=lambda constants, _: 1 + (constants["B"] != 64), **settings)


def test_a_version_1_file_beside_the_source_is_read(project, monkeypatch, recwarn):
    assert used(load(project)) == 128
    assert used(load(project, "@tile.kernel", "# A comment, which moves it down.\n@tile.kernel")) == 128
    monkeypatch.setenv("TILEC_TUNING", "off")
    assert used(load(project)) == 32 and not recwarn


def test_a_file_serves_a_target_with_no_device(project):
    kernel, args = load(project), arguments()
    arrays = [describe("x", array) for array in args]
    for target, expected in ("sm_90a", ({"B": 128}, Options(warps=2))), ("sm_80", ({}, Options())):
        source = lookup.FromFile(project, target_named(target))
        assert lookup.tuned(kernel, args, arrays, {}, Options(), source) == expected


@pytest.mark.parametrize(
    "old, new",
    [("scaled(x[n])", "scaled(x[n] + 0)"), ("x * FACTOR", "x + x"), ("FACTOR = 2", "FACTOR = 3"), (", 128)", ")")],
)
def test_a_changed_kernel_runs_untuned_with_a_warning_until_it_is_tuned_again(project, old, new):
    kernel = load(project, old, new)
    with pytest.warns(UserWarning, match="has changed since it was tuned"):
        assert used(kernel) == 32
    assert tune(kernel).file == project and used(kernel) == 64 and len(table.read(project)) == 1


def test_an_edited_value_that_is_no_candidate_is_not_used(project):
    project.write_text(project.read_text().replace('"B": 128', '"B": 128.0'))
    with pytest.warns(UserWarning, match="not a candidate"):
        assert used(load(project)) == 32


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda text: text[:200], "is not JSON"),
        (lambda text: "<<<<<<< HEAD\n" + text, "is not JSON"),
        (lambda text: "[" * 100_000, "nests too deeply"),
        (lambda text: "[]", '"format"'),
        (lambda text: text.replace('"version": 1', '"version": 2'), "has version 2.*Upgrade tilec"),
        (lambda text: text.replace('"version": 1', '"version": "1"'), '"version"'),
        (lambda text: text.replace('"pins": {}', '"pins": 3'), 'entry 1 needs "pins"'),
        (lambda text: text.replace('"warps": 2', '"warps": 99'), "in entry 1, the option `warps`"),
        (lambda text: text.replace('"warps": 2', '"fast_accumulate": true'), "can only be pinned"),
    ],
)
def test_a_damaged_or_newer_file_is_named_and_never_overwritten(project, change, words):
    project.write_text(text := change(project.read_text()))
    for action in used, tune:
        with pytest.raises(tile.ArgumentError, match=f"doubling.tuning.json.*{words}"):
            action(load(project))
    assert project.read_text() == text


def test_a_file_that_cannot_be_written_keeps_the_result_in_memory(project, monkeypatch):
    monkeypatch.setenv("TILEC_TUNING", str(project / "under a file.json"))
    kernel = load(project)
    with pytest.warns(UserWarning, match="cannot be written"):
        assert tune(kernel).file is None
    assert used(kernel) == 64


def test_writers_at_once_lose_nothing_and_leave_nothing(project):
    (record,), before = table.read(project), set(project.parent.iterdir())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: table.add(project, replace(record, kernel=f"k{number}")), range(8)))
    kernels = [entry["kernel"] for entry in json.loads(project.read_text())["entries"]]
    assert kernels == [record.kernel, *(f"k{number}" for number in range(8))]
    assert set(project.parent.iterdir()) == before
