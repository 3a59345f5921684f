"""How large a kernel may be. docs/language.md states each of these."""

TILE_ELEMENTS = 2**20
TILE_AXES = 8
SPAN_CAPACITY = 2**31 - 1
UNROLL_TRIPS = 4096
NESTED_UNROLL_TRIPS = 2**16  # the product of the trips of nested unrolled loops
OPERATIONS = 60_000  # IR ops built, counting those of a loop body that is built again to settle its types
STEPS = 300_000  # statements and expressions evaluated, counted the same way
CALL_DEPTH = 128
CONTROL_DEPTH = 48  # run-time loops and branches inside each other
SYNTAX_DEPTH = 1000  # statements and expressions inside each other, through helpers
INTEGER_BITS = 4096  # of a constant
CONSTANT_LENGTH = 2**16  # of a constant tuple, string or array
