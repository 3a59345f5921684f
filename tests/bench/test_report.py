"""Tables, JSON and pictures, from made-up times."""

import json
from xml.etree import ElementTree

import pytest

from tilec.bench.plot import svg
from tilec.bench.report import Report, Row

AWKWARD = 'a <b> & "c" \0'
ROWS = [
    Row("square", "cuBLAS", 0.2, 0.4, 1e11, 1e8, 0.8, "compute"),
    Row(AWKWARD, "cuBLAS", 0.004, 0.002, 0, 1e6, 0.1, "memory"),
    Row("broken", "cuBLAS", None, 0.1, failures={"tilec": "wrong result"}),
]


def test_the_table_shows_losses_and_failures():
    report = Report("A GPU", ROWS, 3e12, {"bf16": 8e14})
    lines = str(report).splitlines()
    assert "copy 3000 GB/s, bf16 products 800 TFLOP/s" in lines[0] and not report.passed
    assert lines[2].split() == ["square", "200.0", "400.0", "2.000x", "500.0", "500", "80%", "(compute)"]
    assert lines[5:] == [
        "geometric mean 1.000x cuBLAS, lowest 0.500x, in 2 rows",
        "tilec failed on broken: wrong result",
    ]
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert [row["ratio"] for row in data["rows"]] == [2, 0.5, None] and data["geometric_mean"] == pytest.approx(1)


@pytest.mark.parametrize(
    "rows, mark, count", [(ROWS, "rect", 4), (ROWS * 20, "circle", 40), (ROWS[2:] * 50, "circle", 0)]
)
def test_the_picture_is_well_formed_whatever_the_labels(rows, mark, count):
    picture = ElementTree.fromstring(svg(Report(AWKWARD, rows)))
    assert len(picture.findall(f"{{*}}{mark}")) == count and 'a <b> & "c"' in "".join(picture.itertext())
