"""The default description and learner as a named feature set and system, with no library."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from timbrel.arrays import Floats
from timbrel.errors import AudioError, InputError
from timbrel.systems.declaration import (
    Audio,
    Description,
    FeatureSet,
    Predict,
    Settings,
    System,
    Training,
)
from timbrel.systems.families import FAMILIES, SAMPLE_RATE, WINDOW_SECONDS, WINDOWS

if TYPE_CHECKING:
    from timbrel.systems.default import FieldModel


def _families(audio: Audio) -> dict[str, Floats]:
    from timbrel.audio.decode import AudioFile, joined
    from timbrel.audio.identity import identify
    from timbrel.audio.windows import SHORTEST_SECONDS, Excerpts, without_silence
    from timbrel.systems.description import describe

    if audio.sr != SAMPLE_RATE:
        raise InputError(f"the default description exists only at {SAMPLE_RATE} Hz")
    if source := audio.source:
        with AudioFile(source.path) as file:
            end = source.end or round(identify(file).seconds, 3)
            windows = Excerpts(SAMPLE_RATE, WINDOWS, WINDOW_SECONDS).of(file, source.start, end)
            return describe(windows, FAMILIES)
    y = joined(without_silence([audio.y], sr=SAMPLE_RATE))
    if len(y) < SHORTEST_SECONDS * SAMPLE_RATE:
        raise AudioError("too short: under a second of sound")
    return describe(np.array_split(y, math.ceil(len(y) / SAMPLE_RATE / WINDOW_SECONDS)), FAMILIES)


def _vector(names: Sequence[str], audio: Audio) -> Floats:
    families = audio.shared(_families)
    return np.concatenate([families[name] for name in names], dtype=np.float32)


def _describe(audio: Audio, settings: Settings) -> Description:
    return {"vector": _vector(list(FAMILIES), audio)}


def _table(descriptions: Sequence[Description]) -> Floats:
    return np.array([description["vector"] for description in descriptions])


def _fit(training: Training) -> Predict:
    from timbrel.systems.default import learn_field

    rows = _table(training.descriptions)
    learned = learn_field(
        rows,
        FAMILIES,
        np.arange(len(rows)),
        training.targets,
        training.groups,
        multi_label=training.multi_label,
    )
    return partial(_predict, learned.model)


def _predict(model: "FieldModel", descriptions: Sequence[Description]) -> Floats:
    return model.probabilities(_table(descriptions))


FEATURE_SETS = (
    FeatureSet(
        "default", "The description that a scan stores", SAMPLE_RATE, partial(_vector, [*FAMILIES])
    ),
    *(
        FeatureSet(
            f"default.{name}", f"Its family {name} alone", SAMPLE_RATE, partial(_vector, [name])
        )
        for name in FAMILIES
    ),
)
SYSTEMS = (
    System(
        "default",
        "The default description and learner",
        SAMPLE_RATE,
        _describe,
        _fit,
        version=str({name: family.version for name, family in FAMILIES.items()}),
    ),
)
