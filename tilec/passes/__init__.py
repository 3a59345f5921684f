"""IR to IR. Each pass is a function of a kernel, which it changes in place, and a `Context`."""
