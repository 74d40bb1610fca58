"""Fitted models as plain named arrays, which an `.npz` file holds without a pickle."""

from collections.abc import Mapping
from typing import Any, Self, get_type_hints

import numpy as np
from numpy.typing import NDArray


class Stored:
    """A dataclass whose fields are arrays or other stored models."""

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for name, value in vars(self).items():
            if isinstance(value, Stored):
                arrays |= value.to_arrays(f"{prefix}{name}.")
            else:
                arrays[prefix + name] = np.asarray(value)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> Self:
        fields = {
            name: kind.from_arrays(arrays, f"{prefix}{name}.")
            if hasattr(kind, "from_arrays")
            else arrays[prefix + name]
            for name, kind in get_type_hints(cls).items()
        }
        return cls(**fields)
