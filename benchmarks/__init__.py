"""Speed against the peers. Run each from the root of a checkout: `python -m benchmarks.gemm`."""
