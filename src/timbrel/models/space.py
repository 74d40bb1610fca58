"""The space in which tracks that sound alike lie close together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from timbrel.arrays import Floats
from timbrel.models.rows import Families, Rows, sample
from timbrel.models.scaling import Scaler


@dataclass(frozen=True)
class Space:
    scaler: Scaler
    mean: Floats
    projection: Floats
    anchors: Floats

    def embed(self, block: Floats) -> Floats:
        """Float32 vectors for `timbrel.models.neighbours`, one for each row of descriptors."""
        unit = _unit((self.scaler(block) - self.mean) @ self.projection)
        gaps = np.sort(1 - unit @ self.anchors.T, axis=1)[:, :20]
        scale = np.sqrt(np.maximum(gaps.mean(axis=1, keepdims=True), 1e-2))
        return np.hstack([unit, np.ones_like(scale)]) / scale

    def to_arrays(self) -> dict[str, Floats]:
        return vars(self.scaler) | {k: v for k, v in vars(self).items() if k != "scaler"}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        scaler = Scaler(arrays["centre"], arrays["slope"])
        return cls(scaler, arrays["mean"], arrays["projection"], arrays["anchors"])


def fit_space(rows: Rows, families: Families) -> Space:
    block = rows[sample(len(rows), 2000)]
    scaler = Scaler.fit(block)
    scaled = scaler(block)
    mean = scaled.mean(axis=0)
    gains = np.concatenate(
        [np.full(f.size, np.sqrt(f.similarity_weight / f.size), "f") for f in families.values()]
    )
    points = (scaled - mean) * gains
    axes = np.linalg.svd(points, full_matrices=False)[2][:64].T
    return Space(scaler, mean, gains[:, None] * axes, _unit(points @ axes))


def _unit(points: Floats) -> Floats:
    points = np.hstack([points, np.full((len(points), 1), 1e-6, np.float32)])
    return points / np.linalg.norm(points, axis=1, keepdims=True)
