"""The map's colours, which the page and the picture share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    ground: tuple[str, ...]  # the open sea, then the colour above each of the terrain's levels
    coast: str
    ink: str
    halo: str
    labels: tuple[str, ...]  # for the commonest labels, in order
    unlabelled: str


PALETTES = {
    "light": Palette(
        ground=(
            *("#b4d3dc", "#bbd9e0", "#c4e0e4", "#cfe8e8", "#def1ec"),
            *("#f6eed3", "#e8e9c3", "#d7e1b5", "#c5d7a9", "#b9cba0"),
            *("#c3c8a2", "#d2caa9", "#dfd2b8", "#ebe2d1", "#faf7f0"),
        ),
        coast="#7fa3a6",
        ink="#22302f",
        halo="#fbf8ef",
        labels=(
            *("#d9480f", "#1c64b8", "#8e3bb0", "#0b7f6b", "#d6336c", "#b07a00"),
            *("#3b3f8f", "#5c8a14", "#8a4b2a", "#1096b8", "#9c1c3c", "#263238"),
        ),
        unlabelled="#8b918c",
    ),
    "dark": Palette(
        ground=(
            *("#0b1721", "#0d1c28", "#102431", "#132e3c", "#183c49"),
            *("#4b5c49", "#355243", "#365a45", "#3b6349", "#466c4e"),
            *("#557454", "#677b5a", "#7b8365", "#908f77", "#adaa99"),
        ),
        coast="#6b9c9c",
        ink="#f3efe2",
        halo="#101c20",
        labels=(
            *("#ff8f5a", "#6cb6ff", "#d9a0ff", "#4fe0b8", "#ff7eaa", "#ffd24d"),
            *("#9aa0ff", "#b6e35c", "#d9a982", "#5fdcf5", "#ff6b6b", "#eef1f2"),
        ),
        unlabelled="#85928f",
    ),
}
