"""Bring descriptors of any unit and tail to one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from timbrel.arrays import Floats


@dataclass(frozen=True)
class Scaler:
    """`tanh((x - centre) * slope)` for each column: a smooth stand-in for the value's rank."""

    centre: Floats
    slope: Floats

    @classmethod
    def fit(cls, block: Floats) -> Self:
        values = np.nan_to_num(block).astype(np.float32)
        centre = np.median(values, axis=0)
        spread = 2 * np.abs(values - centre).mean(axis=0)
        return cls(centre, np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0))

    def __call__(self, block: Floats) -> Floats:
        values = np.nan_to_num(block).astype(np.float32)
        values -= self.centre
        values *= self.slope
        return np.tanh(values, out=values)
