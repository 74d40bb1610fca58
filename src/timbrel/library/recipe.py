"""What a library wants to know about the sound of each track, and how a worker finds it out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from timbrel.arrays import Floats
from timbrel.library.store import Store
from timbrel.systems import families as default

if TYPE_CHECKING:
    from timbrel.audio.decode import AudioFile


@dataclass(frozen=True)
class Recipe:
    whole: bool = False

    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(whole=bool(store.setting("whole")))

    @property
    def families(self) -> dict[str, default.Family]:
        """The columns of a description, in order."""
        return default.FAMILIES

    @property
    def versions(self) -> dict[str, int]:
        """Everything that a scan computes: the families, then the estimates."""
        return {name: family.version for name, family in self.families.items()} | default.ESTIMATES

    def reads_all_of(self, seconds: float) -> bool:
        return self.whole or seconds <= default.WINDOWS * default.WINDOW_SECONDS

    def describe(
        self, file: "AudioFile", start: float, end: float, names: Collection[str]
    ) -> dict[str, Floats]:
        from timbrel.audio.windows import Excerpts
        from timbrel.systems.description import describe

        plan = Excerpts(default.SAMPLE_RATE, default.WINDOWS, default.WINDOW_SECONDS, self.whole)
        return describe(plan.of(file, start, end), names)
