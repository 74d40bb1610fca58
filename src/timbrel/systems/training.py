"""Fitting a declared system to described clips, alone or fold by fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from timbrel.arrays import Bools, Floats, Ints
from timbrel.errors import InputError
from timbrel.models.folds import splits
from timbrel.systems import cache
from timbrel.systems.clips import description_key
from timbrel.systems.declaration import Clip, Describer, Description, Predict, System, Training


@dataclass(frozen=True)
class Labels:
    """What is known of some clips."""

    targets: Bools  # (clips, labels)
    groups: Ints  # (clips,)
    multi_label: bool

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Ints | list[int]) -> "Labels":
        return Labels(self.targets[rows], self.groups[rows], self.multi_label)


def check_size(system: System, labels: Labels) -> None:
    if system.limit is not None and len(labels) > system.limit:
        raise InputError(
            f"{system.name} compares every pair of labelled tracks, so it takes at most "
            f"{system.limit:,}, not {len(labels):,}. Use fewer, or the system mar or default."
        )
    n_labels = int(labels.targets.any(axis=0).sum())
    if system.label_limit is not None and not labels.multi_label and n_labels > system.label_limit:
        raise InputError(
            f"{system.name} learns every pair of labels, so it takes at most "
            f"{system.label_limit} labels, not {n_labels}. Merge some, or use the default system."
        )


def pairwise_distances(
    system: System, clips: Sequence[Clip], descriptions: Sequence[Description]
) -> Floats:
    """The distances among these clips, from the cache if the same ones were compared before."""
    compare = system.compare
    assert compare is not None
    keys = [description_key(system, clip) for clip in clips]
    key = ("distances", sorted(system.settings.items()), *keys) if all(keys) else None
    stored = cache.remembered(
        key, lambda: {"distances": compare(descriptions, None, system.settings).astype(np.float32)}
    )
    if key:
        cache.trim()
    return stored["distances"]


def as_descriptions(distances: Floats, *, labelled: bool) -> list[Description]:
    """Rows of distances to the labelled clips, in the form that a comparing system receives."""
    if labelled:
        return [{"distances": row, "column": np.asarray(i)} for i, row in enumerate(distances)]
    return [{"distances": row} for row in distances]


def prepared(
    system: System, clips: Sequence[Clip], descriptions: Sequence[Description]
) -> Sequence[Description]:
    """What `fit` receives for the labelled clips."""
    if system.compare is None:
        return descriptions
    return as_descriptions(pairwise_distances(system, clips, descriptions), labelled=True)


def prepared_unseen(
    system: System, descriptions: Sequence[Description], labelled: Sequence[Description]
) -> Sequence[Description]:
    """What predictions receive for other clips than the labelled ones."""
    if system.compare is None:
        return descriptions
    return as_descriptions(system.compare(descriptions, labelled, system.settings), labelled=False)


def fit(system: System, descriptions: Sequence[Description], labels: Labels) -> Predict:
    return system.fit(
        Training(descriptions, labels.targets, labels.groups, labels.multi_label, system.settings)
    )


def fold_models(
    system: System, descriptions: Sequence[Description], labels: Labels, folds: Ints
) -> Iterator[tuple[Ints, Predict]]:
    """Each fold's rows, with a model that saw none of them."""
    for train, test in splits(folds):
        yield test, fit(system, [descriptions[row] for row in train], labels[train])


def check_usable(system: Describer, parts: Ints, reasons: dict[int, str]) -> None:
    """Fail unless the clips that could be described span two groups or folds (`parts`)."""
    if len(np.unique(parts)) < 2:
        why = f" ({len(reasons)} refused, the first as: {reasons[min(reasons)]})" if reasons else ""
        raise InputError(f"{system.name} needs usable tracks of at least two artists{why}")
