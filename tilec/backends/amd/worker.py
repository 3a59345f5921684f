"""A program that runs LLVM, which ends its process on any failure.

`worker.py CHIP assembly|object` turns the IR on its standard input into its standard output.
"""

import sys

import llvmlite.binding as llvm


def generate(text: str, chip: str, kind: str) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.set_option("tilec", "-amdgpu-enable-uniform-intrinsic-combine=false")  # it undoes `AmdCore.scalar`
    module = llvm.parse_assembly(text)
    # With those instructions LLVM 22 rounds a product to f16 by adding +0, which loses the sign of -0.
    machine = llvm.Target.from_triple(module.triple).create_target_machine(
        cpu=chip, features="-fma-mix-insts", opt=3, reloc="pic", codemodel="default"
    )
    machine.set_asm_verbosity(True)
    module.data_layout = str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module) if kind == "object" else machine.emit_assembly(module).encode()


if __name__ == "__main__":
    # Under PYTHONUNBUFFERED, a write to `sys.stdout.buffer` ends early if the process is suspended.
    with open(sys.stdout.fileno(), "wb") as output:
        output.write(generate(sys.stdin.read(), *sys.argv[1:]))
