"""Random kernels agree between the interpreter, the interpreter after each pass, and the emitted code.

`pytest --long` runs 2,000; set FUZZ_SEEDS=START:STOP for others.
`python -m tests.fuzz --help` runs a range as a script.
"""

import os
from functools import partial

import pytest
from fuzz import narrow
from fuzz.case import render, source_lines
from fuzz.compare import compare
from fuzz.kernels import generate
from fuzz.shrink import shrink

GPUS = ("cuda", "hip")
QUICK = range(22)
QUICK_NARROW = (27, 30, 31, 39, 43)
LONG = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:2000").split(":")))


@pytest.fixture
def agree(engine, run):
    kind, _, target = engine.partition(":")
    if kind == "interpreter":
        pytest.skip("the interpreter is the reference")
    check = partial(
        compare, launch=run, target=target or ("gfx942" if kind == "hip" else "sm_90a"), forwards=kind in GPUS
    )

    def agree(seed, generate=generate):
        case = generate(seed)
        if failure := check(render(case)):
            case, failure = shrink(case, failure, check, attempts=60)
            pytest.fail(
                f"{failure}\nSave this case, and replay it with `python -m tests.fuzz FILE.py`:\n\n{render(case)}"
            )

    return agree


@pytest.mark.parametrize("seed", QUICK)
def test_random_kernels_agree(agree, seed):
    agree(seed)


@pytest.mark.long
@pytest.mark.parametrize("seed", LONG)
def test_many_random_kernels_agree(agree, seed):
    agree(seed)


@pytest.mark.parametrize("seed", QUICK_NARROW)
def test_random_narrow_kernels_agree(agree, seed):
    agree(seed, narrow.generate)


@pytest.mark.long
@pytest.mark.parametrize("seed", LONG[: len(LONG) // 2])
def test_many_random_narrow_kernels_agree(agree, seed):
    agree(seed, narrow.generate)


def test_a_seed_always_gives_the_same_case():
    assert render(generate(7)) == render(generate(7)) != render(generate(8))


def test_a_wrong_engine_is_caught_and_the_case_shrinks():
    check, case = partial(compare, launch=lambda kernel, *arguments: None), generate(0)
    failure = check(render(case))
    assert (failure.stage, failure.kind) == ("engine", "wrong result")
    smaller, _ = shrink(case, failure, check, attempts=25)
    assert len(list(source_lines(smaller.body))) < len(list(source_lines(case.body)))
