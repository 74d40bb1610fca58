"""`organise`: scan, learn what the tags allow, and say what to do next."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from timbrel.cli.common import chosen_library, open_library
from timbrel.cli.learn import describe_rule, print_report
from timbrel.cli.scan import run_scan, scan_options
from timbrel.errors import InputError, TooFewLabelsError

if TYPE_CHECKING:
    from timbrel.library.api import Library
    from timbrel.library.suggestions import Suggestions

_LABELS_SHOWN = 15
_SUGGESTIONS_SHOWN = 5
Step = tuple[list[str], str]  # a command's arguments, and what it does


@click.command()
@click.argument("places", nargs=-1, metavar="[DIR]...", type=click.Path(readable=False))
@click.option("--demo", is_flag=True, help="Use a synthesised collection in a library of its own.")
@scan_options
def organise(places: tuple[str, ...], demo: bool, **options: Any) -> None:
    """Scan, learn genres and moods from the tags, and report.

    Music is only read. Without DIR, goes over the folders that were scanned before.

    \b
    Example:
      timbrel organise ~/Music
    """
    from timbrel.cli.output import say, show

    folder = chosen_library()
    if demo:
        from platformdirs import user_cache_path

        from timbrel.demo import write_collection

        if places or folder:
            raise click.UsageError("--demo has music and a library of its own; give it neither.")
        home = user_cache_path("timbrel-demo", appauthor=False)
        say(f"Synthesising a small collection in {home / 'music'}.")
        write_collection(home / "music")
        places, folder = (str(home / "music"),), home / "library"
    library = open_library(folder)
    scanned = run_scan(library, places, **options)
    if not scanned.usable:
        return
    steps = [step for field in ("genre", "mood") for step in _organise_field(library, field)]
    example = f"id:{library.index().track_ids[0]}"
    steps.append((["similar", example], "tracks that sound like one; a path or words work too"))
    steps.append((["serve"], "see, hear and label the collection on a map"))
    if scanned.refused:
        steps.append((["tracks", "--where", "status=refused"], "what was refused, and why"))
    if not library.models():
        steps.append((["model", "add", "musicnn"], "download a network that hears genre better"))
    show("")
    show("Next:")
    _print_steps(steps, ["--library", str(folder)] if folder else [])


def _organise_field(library: "Library", field: str) -> list[Step]:
    from timbrel.cli.output import show

    show("")
    try:
        report = library.report(field)
    except (TooFewLabelsError, InputError) as error:
        show(f"{field}: nothing learned. {error}")
        steps: list[Step] = []
        with suppress(TooFewLabelsError, InputError):  # a pretrained model may know some
            _show_suggestions(library.suggest(field), field)
            steps.append((["suggest", field], "every suggestion"))
        worth = f"the tracks whose {field} is most worth giving"
        return [*steps, (["labels", "next", field], worth)]
    print_report(report, most_labels=_LABELS_SHOWN)
    steps = [(["audit", field], "labels that look wrong")]
    found = library.suggest(field)
    if not found:
        show(f"Every track has a {field} already.")
        return steps
    _show_suggestions(found, field)
    return [
        (["suggest", field], "every suggestion"),
        *steps,
        (["tag", field], "preview writing the suggestions to the files"),
    ]


def _show_suggestions(found: "Suggestions", field: str) -> None:
    from timbrel.cli.output import counted, emit, show

    counts = [f"{n:,} {label}" for label, n in list(found.counts().items())[:_LABELS_SHOWN]]
    counts += [f"{found.unsure:,} unsure"] * bool(found.unsure)
    show(f"Suggested for {counted(len(found), 'track')} without a {field}: {', '.join(counts)}.")
    show(describe_rule(found, None))
    if sample := found[:: max(1, len(found) // _SUGGESTIONS_SHOWN)][:_SUGGESTIONS_SHOWN]:
        show("")
        emit(sample, "table", ["labels", "confidence", "artist", "title", "path"])


def _print_steps(steps: list[Step], options: list[str]) -> None:
    import os
    import shlex
    import subprocess

    from timbrel.cli.output import show

    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    commands = [quoted(["timbrel", *arguments, *options]) for arguments, _ in steps]
    for command, (_, purpose) in zip(commands, steps, strict=True):
        show(f"  {command:{max(map(len, commands))}}  # {purpose}")
