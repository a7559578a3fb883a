"""Random inputs."""

import numpy as np

from ..case import Array


def normal(rng: np.random.Generator, *shape: int) -> Array:
    return rng.standard_normal(shape, dtype=np.float32)


def mask(rng: np.random.Generator, *shape: int, density: float = 0.5) -> Array:
    return rng.random(shape, dtype=np.float32) < density
