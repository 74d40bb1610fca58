"""The default system's learner: kernel ridge regression with calibrated probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from timbrel.arrays import Bools, Floats, Ints
from timbrel.models.rows import Families, Rows, chunks, read, sample
from timbrel.models.scaling import Scaler


@dataclass(frozen=True)
class FieldModel:
    centre: Floats
    slope: Floats
    gains: Floats
    landmarks: Floats
    coefficients: Floats
    link: Floats  # slope, offset, and 1 for a multi-label field

    def probabilities(self, block: Floats) -> Floats:
        """Calibrated probabilities, (tracks, labels), for rows of descriptors."""
        points = Scaler(self.centre, self.slope)(block) * self.gains
        return _link(_kernel(points, self.landmarks) @ self.coefficients, self.link)

    def to_arrays(self) -> dict[str, Floats]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(**{name: arrays[name] for name in cls.__dataclass_fields__})


class Learned(NamedTuple):
    model: FieldModel
    out_of_fold: Floats  # (labelled, labels), each track's whole group unheard
    doubt: Floats  # (labelled,), from 0 to 1: how likely the track's labels are wrong


def learn_field(
    rows: Rows,
    families: Families,
    labelled: Ints,
    targets: Bools,
    groups: Ints,
    *,
    multi_label: bool,
) -> Learned:
    """Learn `targets` (labelled, labels) of the tracks `rows[labelled]`, by artists `groups`."""
    scaler = Scaler.fit(rows[sample(len(rows), 2000)])
    gains = np.concatenate(
        [np.full(f.size, (f.weight / f.size) ** 0.5, "f") for f in families.values()]
    )
    landmarks = scaler(read(rows, labelled[sample(len(labelled), 1500)])) * gains
    spread = np.sqrt(2 * landmarks.var(axis=0).sum()) + np.float32(1e-6)
    gains, landmarks = gains / spread, landmarks / spread
    folds = np.unique(groups, return_inverse=True)[1] % 5

    def features(part: Ints) -> Floats:
        return _kernel(scaler(read(rows, labelled[part])) * gains, landmarks).astype(float)

    members = [np.flatnonzero(folds == fold) for fold in range(5)]
    size = len(landmarks)
    grams, moments = np.zeros((5, size, size)), np.zeros((5, size, targets.shape[1]))
    for fold, member in enumerate(members):
        for part in chunks(len(member)):
            block = features(member[part])
            grams[fold] += block.T @ block
            moments[fold] += block.T @ targets[member[part]]
    gram = grams.sum(axis=0) + 0.2 * _kernel(landmarks, landmarks) + 1e-4 * np.eye(size)
    scores = np.zeros(targets.shape)
    for fold, member in enumerate(members):
        coefficients = np.linalg.solve(gram - grams[fold], moments.sum(axis=0) - moments[fold])
        for part in chunks(len(member)):
            scores[member[part]] = features(member[part]) @ coefficients

    def loss(line: Floats) -> float:
        p = _link(scores, np.append(line, multi_label)).clip(1e-9, 1 - 1e-9)
        misses = np.log1p(-p[~targets]).sum() if multi_label else 0
        return float(0.01 * line @ line - np.log(p[targets]).sum() - misses)

    link = np.append(minimize(loss, [5.0, -2.0], bounds=[(0.5, 50), (-30, 30)]).x, multi_label)
    coefficients = np.linalg.solve(gram, moments.sum(axis=0))
    model = FieldModel(scaler.centre, scaler.slope, gains, landmarks, coefficients, link)
    out_of_fold = _link(scores, link)
    return Learned(model, out_of_fold, 1 - np.where(targets, out_of_fold, 1).min(axis=1))


def _kernel(a: Floats, b: Floats) -> Floats:
    return np.exp(2 * a @ b.T - (a * a).sum(axis=1)[:, None] - (b * b).sum(axis=1)) + 1


def _link(scores: Floats, link: Floats) -> Floats:
    logits = scores * link[0] + link[1]
    return np.asarray(expit(logits) if link[2] else softmax(logits, axis=1))
