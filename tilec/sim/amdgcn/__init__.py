"""The decoder for the assembly text that LLVM writes for gfx942 and gfx950."""
