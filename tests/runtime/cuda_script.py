"""Launches a hand-written plan on GPU 1, for test_cuda_driver.py to run over the fake driver library."""

import json
import sys
from types import SimpleNamespace

from tilec.dtypes import bf16, f32, i32
from tilec.errors import Error
from tilec.plan import Expr, LaunchPlan, TensorMap
from tilec.runtime import cuda
from tilec.runtime.launcher import Launcher

ROWS, ADDRESS = Expr("dim", detail="M"), Expr("address", detail="x")


def constant(value):
    return Expr("constant", detail=value)


def launch(rows, cluster=1, persistent=False, current=False):
    parameters = (
        TensorMap(2, ADDRESS, (constant(72), ROWS), (Expr("stride", detail=("x", 0)),), (64, 8), 128),
        TensorMap(4, ADDRESS, (ROWS,), (), (32,), 0),
        ADDRESS,
        Expr("convert", (ROWS,), None, i32),
        Expr("scalar", (), "scale", f32),
        Expr("constant", (), 1.0, bf16),
    )
    plan = LaunchPlan("entry", parameters, 384, 70_000, cluster, ROWS, persistent, overlaps=current)
    driver = cuda.cuda_driver(1)
    print(json.dumps({"call": "target", "name": driver.target.name, "shared": driver.target.shared_bytes}), flush=True)
    function = driver.load(SimpleNamespace(plan=plan, asm=".version 8.0", binary=b"\x7fELF"))
    fixed = {("dim", "M"): rows, ("stride", ("x", 0)): 160 if rows > 1 else 0}
    run = Launcher(plan, function, driver, {"x": False}).prepare(fixed)
    if current:
        cuda._call("cuCtxPushCurrent", driver._context)
    for address, scale in (2**47, 0.5), (2**47 + 512, 2.0):
        run({**fixed, ("address", "x"): address, ("scalar", "scale"): scale}, [], 2**40)
    print(json.dumps({"call": "end", "context": int(cuda._call("cuCtxGetCurrent"))}))


try:
    launch(**json.loads(sys.argv[1]))
except Error as error:
    print(json.dumps({"call": "error", "type": type(error).__name__, "text": str(error)}))
