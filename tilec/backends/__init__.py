"""The shared lowering to per-lane code, and each vendor's emitter."""
