"""The sweep's families by name, and the parts that they belong to."""

from collections.abc import Mapping
from typing import Any

from . import arithmetic, mask, move, order, product, rank, sampling
from .setting import Family

PARTS: dict[str, Mapping[str, Family[Any]]] = {
    "mask": mask.FAMILIES,
    "move": move.FAMILIES,
    "rank": rank.FAMILIES,
    "order": order.FAMILIES,
    "arithmetic": arithmetic.FAMILIES,
    "product": product.FAMILIES,
    "sampling": sampling.FAMILIES,
}
FAMILIES = {name: family for families in PARTS.values() for name, family in families.items()}
