"""The structured SSA form that carries a kernel from the front end to the emitter."""
