"""Run benchmarks and print each cost beside its rival or floor, as a Markdown table."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from measure import Options

TOPICS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[!_]*.py")
    if path.stem != "run" and "\ndef rows(" in path.read_text(encoding="utf-8")
)


def _shown(value: float, unit: str = "") -> str:
    return f"{float(f'{value:.3g}'):,g} {unit}".strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(TOPICS)}")
    parser.add_argument("--tracks", type=Path, help="full-length tracks in mp3/, flac/ and aac/")
    parser.add_argument("--clips", type=Path, help="a folder of tagged 30 s clips")
    args = parser.parse_args()
    missed = 0
    print("| Work | Timbrel | Against | Theirs | Theirs / ours | Target |\n" + "|---" * 6 + "|")
    for topic in args.topics or TOPICS:
        with tempfile.TemporaryDirectory() as scratch:
            options = Options(args.tracks, args.clips, Path(scratch))
            for row in importlib.import_module(topic).rows(options):
                short = row.ratio < row.target
                missed += short
                target = f"{_shown(row.target)}{' (missed)' * short}" if row.target else ""
                cells = row.work, _shown(row.ours, row.unit), row.rival
                cells += _shown(row.theirs, row.unit), _shown(row.ratio), target
                print(f"| {' | '.join(cells)} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
