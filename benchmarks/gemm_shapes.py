"""Seeded samples of the shapes on which `ops.matmul` meets cuBLAS. Each is (M, N, K, B's storage)."""

import random

SIZES = (64, 128, 256, 512, 1024, 2048, 4096, 8192, 12288, 16384)
MODEL_LAYERS = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336), (128256, 4096), (11008, 4096), (5120, 13824)]
MODEL_TOKENS = (1, 8, 16, 32, 96, 384, 1536, 6000)


def sample(seed):
    """100 shapes from SIZES, 10 ragged ones, and 10 of language models. Another seed shares none with seed 0."""
    rng = random.Random(seed)
    taken = {shape[:3] for shape in sample(0)} if seed else set()

    def fresh(count, make):
        shapes = []
        while len(shapes) < count:
            if (shape := make())[:3] not in taken:
                taken.add(shape[:3])
                shapes.append(shape)
        return shapes

    def order():
        return rng.choice(("KN", "NK"))

    return [
        *fresh(100, lambda: (*rng.choices(SIZES, k=3), order())),
        *fresh(10, lambda: (*(8 * rng.randrange(25, 750) for _ in range(3)), order())),
        *fresh(10, lambda: (rng.choice(MODEL_TOKENS), *rng.choice(MODEL_LAYERS), "NK")),
    ]
