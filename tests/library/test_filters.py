import pytest

from timbrel.errors import FilterError


@pytest.mark.parametrize(
    ("where", "wanted"),
    [
        ("genre=rock", lambda t: t.genres == ["Rock"]),
        ("genre != Rock", lambda t: t.genres != ["Rock"]),
        ("genre=", lambda t: not t.genres),
        ("genre!=", lambda t: t.genres),
        ("genre~o", lambda t: t.genres and t.genres != ["Ambient"]),
        ("artist=folk synth 2", lambda t: t.artist == "Folk Synth 2"),
        ("title!~y 1", lambda t: "y 1" not in t.title),
        ("bpm=120..130", lambda t: 120 <= t.bpm <= 130),
        ("bpm=..100", lambda t: t.bpm <= 100),
        ("id>58", lambda t: t.id > 58),
        ("id<=2", lambda t: t.id <= 2),
        (["mood=Calm", "genre!=Folk"], lambda t: t.genres == ["Ambient"]),
    ],
)
def test_conditions(scanned, where, wanted):
    expected = list(filter(wanted, scanned.tracks()))
    assert 0 < len(expected) < 60
    assert scanned.tracks(where=where) == expected


def test_keys_in_any_notation_and_tempi_as_exact_as_typed(scanned):
    track = scanned.tracks(1)[0]
    assert scanned.tracks(where=f"key={track.camelot}") == scanned.tracks(where=f"key={track.key}")
    assert track in scanned.tracks(where=[f"key={track.key}", f"bpm={round(track.bpm)}"])


def test_a_bpm_range_applies_to_records_and_filters(scanned):
    before = scanned.tracks()
    scanned.set_bpm_range((200, 400))
    after = scanned.tracks(where="bpm=200..400")
    assert {round(b.bpm / a.bpm, 2) for a, b in zip(before, after, strict=True)} <= {1, 2, 4, 8}


@pytest.mark.parametrize(
    "where",
    ["Rock", "genr=Rock", "bpm=fast", "bpm=130..120", "bpm=120-130", "key=H#", "genre>A", "1;--=1"],
)
def test_a_wrong_condition_is_an_error_and_not_an_empty_list(scanned, where):
    with pytest.raises(FilterError):
        scanned.tracks(where=where)


def test_a_value_is_never_sql(scanned):
    assert scanned.tracks(where="artist=x' OR '1'='1") == []
    assert scanned.search("%") == []
