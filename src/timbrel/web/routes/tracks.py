"""The library as a whole, search, and what is known of a track."""

from typing import Any

from timbrel import __version__
from timbrel.errors import InputError
from timbrel.library.tracks import roots
from timbrel.web.endpoint import Call, route, track_json

_MOST_TRACKS = 2000
_FOUND, _NEIGHBOURS = 20, 10


def library(call: Call) -> dict[str, Any]:
    session, store = call.session, call.session.library.store
    sql = "SELECT status, count(*) FROM catalogue GROUP BY status"
    revision = store.setting("revision")
    counts = session.held("counts", revision, lambda: dict(store.rows(sql)))
    return {
        "version": __version__,
        "library": str(store.folder),
        "revision": str(revision),
        "tracks": dict.fromkeys(["analysed", "refused", "missing"], 0) | counts,
        "fields": session.fields(),
        "folders": sorted(roots(store)),
    }


def search(call: Call) -> list[dict[str, Any]]:
    words = call.required("q", str)
    return list(map(track_json, call.session.library.search(words, n=_FOUND)))


def several(call: Call) -> list[dict[str, Any]]:
    ids = call.many("ids", int)
    if len(ids) > _MOST_TRACKS:
        raise InputError(f"Ask for at most {_MOST_TRACKS:,} tracks at a time.")
    return list(map(track_json, call.tracks(ids)))


def one(call: Call) -> dict[str, Any]:
    return track_json(call.track())


def similar(call: Call) -> list[dict[str, Any]]:
    track = call.track()
    call.session.index()
    near = call.session.library.similar(track.id, n=_NEIGHBOURS)
    found = call.tracks([neighbour.id for neighbour in near])
    return [track_json(t) | {"distance": n.distance} for t, n in zip(found, near, strict=True)]


def scores(call: Call) -> list[dict[str, Any]]:
    track, session = call.track(), call.session
    found = []
    for field in session.fields():
        given = session.labels(field)
        if field != "artist" and given.of_track:
            review, learning = session.review(field)
            own = given.of_track.get(track.id, ())
            found.append(
                {
                    "field": field,
                    "labels": own,
                    "source": given.source(track.id) if own else None,
                    "scores": review.scores.of(track.id) if review and review.scores else {},
                    "learning": learning,
                }
            )
    return found


ROUTES = [
    route("GET", "/library", library),
    route("GET", "/search", search),
    route("POST", "/tracks", several),
    route("GET", "/tracks/{id:int}", one),
    route("GET", "/tracks/{id:int}/similar", similar),
    route("GET", "/tracks/{id:int}/scores", scores),
]
