"""The command that regenerates the performance page."""

import shlex

from benchmarks.__main__ import FIGURES, PAGE, ROOT, regenerate

SECTION = "Before.\n\n`python -m benchmarks.{}`\n\n| old |\n\n<!-- end -->\n"


def test_figures_are_replaced_and_a_failure_keeps_its_own(tmp_path):
    page = tmp_path / "page.md"
    quick, broken = SECTION.format("compile_time --shapes 'import alone' --rounds 1"), SECTION.format("absent")
    page.write_text(broken + quick + SECTION.format("gemm"))
    assert regenerate(page, "compile_time|absent") == ["-m benchmarks.absent"]
    kept, new, unasked = (found["output"] for found in FIGURES.finditer(page.read_text()))
    assert kept == unasked == "| old |\n\n"
    assert "| import alone | " in new and "old" not in new
    assert page.read_text().count("Before.") == 3


def test_every_table_and_plot_of_the_page_has_a_command():
    text = PAGE.read_text(encoding="utf-8")
    commands = [shlex.split(found["command"]) for found in FIGURES.finditer(text)]
    assert all((ROOT / f"{command[1].replace('.', '/')}.py").exists() for command in commands)
    assert "|---" not in FIGURES.sub("", text)
    plots = {ROOT / command[command.index("--plot") + 1] for command in commands if "--plot" in command}
    assert plots == set(PAGE.parent.glob("*.svg"))
