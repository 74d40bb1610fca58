"""The review queue, and giving and taking back labels."""

from collections import Counter
from itertools import chain
from typing import Any

from starlette.exceptions import HTTPException

from timbrel.errors import InputError
from timbrel.library.review import relabel, take_back
from timbrel.library.tracks import columns
from timbrel.web.endpoint import Call, route


def review(call: Call) -> dict[str, Any]:
    field = call.field()
    found, learning = call.session.review(field)
    given = call.session.labels(field)
    return {
        "field": field,
        "learning": learning,
        "labels": Counter(chain.from_iterable(given.of_track.values())).most_common(),
        "report": found and found.report,
        "reason": found and found.reason,
        # The queue may be older than the latest answers.
        "queue": [asked for asked in found.queue if asked.id not in given.words] if found else [],
    }


def label(call: Call) -> dict[str, int]:
    session, store = call.session, call.session.library.store
    how = call.optional("how", str) or "set"
    if how not in ("set", "add", "remove"):
        raise InputError("how must be set, add or remove.")
    ids = [key for (key,) in columns(store, "id", dict.fromkeys(call.many("ids", int)))]
    if not ids:
        raise InputError("Choose at least one track.")
    call.required("labels", list)  # an empty list clears labels, so it must be meant
    change = relabel(store, call.field(), call.many("labels", str), ids, how)
    return {"change": session.keep(change), "tracks": len(ids)}


def undo(call: Call) -> dict[str, int]:
    change = call.session.changes.get(call.required("change", int))
    if change is None:
        raise HTTPException(404, "There is no such change to take back.")
    return {"tracks": take_back(call.session.library.store, change)}


ROUTES = [
    route("GET", "/review", review),
    route("POST", "/labels", label),
    route("POST", "/labels/undo", undo),
]
