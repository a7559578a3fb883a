"""Random inputs."""

import math

import numpy as np

from ..case import Array


def scaled(extent: int, scale: float) -> int:
    return math.ceil(extent * scale)


def normal(rng: np.random.Generator, *shape: int) -> Array:
    return rng.standard_normal(shape, dtype=np.float32)


def mask(rng: np.random.Generator, *shape: int, density: float = 0.5) -> Array:
    return rng.random(shape, dtype=np.float32) < density
