"""The back end for AMD's chips: LLVM IR, which llvmlite turns into AMDGCN."""
