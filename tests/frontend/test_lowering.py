"""The shape of the IR that later passes rely on."""

import pytest

from tilec import tile
from tilec.frontend.build import build
from tilec.ir import ops
from tilec.language.signature import define
from tilec.language.specialisation import specialise, tensor_type
from tilec.tile import In, Out, f32

N = tile.dims("N")


def built(function, **constants):
    definition = define(function)
    tensors = {p.name: tensor_type(f32, p.annotation.access, (8, 16), (16, 1), 0) for p in definition.tensors}
    return build(definition, specialise(definition, constants, {"N": 8}, tensors))


def all_of(traced, kind):
    return [op for op in traced.kernel.body.walk() if isinstance(op, kind)]


def gram(x: In[N, 16], y: Out[16, 16], *, STOP):
    for _ in tile.grid(1):
        acc, scale = tile.zeros((16, 16), f32), x[0]
        for k in tile.tiles(N, 4):
            if x[k.start, 0] < 0:
                continue
            if STOP:
                scale = scale * 2
                break
            rows = x[k, :]
            acc += rows.T @ (rows * scale)
        y[:] = acc


@pytest.mark.parametrize("stop, kind", [(False, ops.For), (True, ops.While)])
def test_only_a_break_that_is_compiled_turns_a_for_into_a_while(stop, kind):
    assert [type(loop) for loop in all_of(built(gram, STOP=stop), (ops.For, ops.While))] == [kind]


def test_a_loop_carries_only_what_changes_and_both_operands_are_padded():
    traced = built(gram, STOP=False)
    [loop], [dot] = all_of(traced, ops.For), all_of(traced, ops.Dot)
    assert [value.shape for value in loop.initial] == [(16, 16)]
    assert [(type(x.producer), x.producer.axis) for x in (dot.a, dot.b)] == [(ops.Pad, 1), (ops.Pad, 0)]
    assert not traced.changed()


def test_every_op_has_its_line_and_callers():
    @tile.func
    def square(v):
        return v * v

    def kernel(x: In[N, 16], y: Out[N, 16]):
        for m in tile.grid(tile.tiles(N, 4)):
            y[m] = square(x[m])

    traced = built(kernel)
    assert all(op.location.file == __file__ for op in all_of(traced, object))
    [store] = all_of(traced, ops.Store)
    assert [place.text for place in store.value.producer.location.chain()] == ["return v * v", "y[m] = square(x[m])"]
