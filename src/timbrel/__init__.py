"""Timbrel organises a music collection by how it sounds. Start with `timbrel.Library`."""

from typing import TYPE_CHECKING

from timbrel.errors import AudioError, InputError, TimbrelError

if TYPE_CHECKING:
    from timbrel.library.api import Library

__version__ = "0.1.0"
__all__ = ["AudioError", "InputError", "Library", "TimbrelError"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `timbrel --help` need not wait for NumPy.
    if name == "Library":
        from timbrel.library.api import Library

        return Library
    raise AttributeError(f"module 'timbrel' has no attribute {name!r}")
