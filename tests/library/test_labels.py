import json
import shutil

import pytest
import synth
from hypothesis import given
from hypothesis import strategies as st

from timbrel import InputError, Library
from timbrel.library.label_names import join_labels, label_key, main_artist


@pytest.mark.parametrize(
    "spellings",
    [["Hip-Hop", "hip hop", "HipHop", " HIP_HOP "], ["Café", "Cafe\u0301"], ["2 Step", "2-step"]],
)
def test_spellings_of_one_label(spellings):
    assert len(set(map(label_key, spellings))) == 1


def test_labels_that_differ():
    names = [
        "C",
        "C#",
        "1-2",
        "12",
        "-1",
        "1",
        "A",
        "A-",
        "R&B",
        "RB",
        "Funk / Soul",
        "Funk",
        "演歌",
    ]
    assert len(set(map(label_key, names)) - {""}) == len(names)


def test_only_a_semicolon_splits_and_empty_words_go():
    assert join_labels(["Drum & Bass; Funk / Soul", "Other", "drum&bass;", "Unknown Genre"]) == (
        "Drum & Bass;Funk / Soul"
    )


@given(st.lists(st.text(max_size=12), max_size=4))
def test_joining_is_stable(labels):
    assert join_labels([join_labels(labels)]) == join_labels(labels)


@pytest.mark.parametrize(
    ("credit", "main"),
    [
        *[(f"A {guest}", "A") for guest in ("feat. B", "(Feat B)", "ft. B", "featuring B", "; B")],
        ("Little Feat", "Little Feat"),
        ("Little Feat feat. B", "Little Feat"),
        ("Simon & Garfunkel", "Simon & Garfunkel"),
        ("Various Artists", ""),
    ],
)
def test_main_artist(credit, main):
    assert main_artist(credit) == main


def of(library, track, field="genre"):
    return [label for row in library.labels(field, track) for label in row.labels]


@pytest.fixture
def rock(scanned):
    return scanned.tracks(where="genre=Rock")[0].id


def test_the_users_word_outranks_a_tag_until_it_is_reset(scanned, rock):
    scanned.label("Genre", "folk", rock)
    assert of(scanned, rock) == ["Folk"]
    scanned.label("genre", "Jazz", rock, how="add")
    assert of(scanned, rock) == ["Folk", "Jazz"]
    scanned.label("genre", "FOLK;jazz", rock, how="remove")
    assert of(scanned, rock) == []
    assert rock in [suggestion.id for suggestion in scanned.suggest("genre")]
    scanned.reset_labels("genre", rock)
    assert of(scanned, rock) == ["Rock"]


def test_merging_covers_tags_and_own_labels_and_can_be_taken_back(scanned, rock):
    scanned.label("genre", "Punk;Techno", 1)
    assert scanned.merge_labels("genre", "rock", "Punk", into="Loud") == 12 + (rock != 1)
    assert (of(scanned, rock), of(scanned, 1)) == (["Loud"], ["Loud", "Techno"])
    scanned.merge_labels("genre", "Loud", into="Noisy")
    assert of(scanned, rock) == ["Noisy"]
    scanned.merge_labels("genre", "Rock", into="Rock")
    assert of(scanned, rock) == ["Rock"]
    with pytest.raises(InputError, match="No track has the genre 'Polka'"):
        scanned.merge_labels("genre", "Polka", into="Folk")


def test_a_written_suggestion_is_no_label_until_someone_corrects_it(library, tmp_path):
    synth.write(tmp_path / "m/a.flac", genre="Rock", TIMBREL_GENRE="Rock")
    synth.write(tmp_path / "m/b.flac", synth.music("Folk"), genre="Folk", TIMBREL_GENRE="Rock")
    library.scan(tmp_path / "m", workers=0)
    assert [row.labels for row in library.labels("genre")] == [["Folk"]]
    assert [track.genres for track in library.tracks()] == [["Rock"], ["Folk"]]


def test_an_export_restores_everything_after_the_music_moved(scanned, demo_music, rock, tmp_path):
    scanned.label("genre", "Rock", rock, how="remove")
    scanned.label("ünï", "=1+1;'; DROP TABLE labels --", 2)
    scanned.merge_labels("genre", "Folk", into="Trad")
    scanned.export_labels(tmp_path / "labels.json")

    def everything(library):
        rows = (row for field in library.fields() for row in library.labels(field))
        return {(row.field, row.title, *row.labels, row.source) for row in rows}

    with Library(tmp_path / "new") as new:
        new.scan(shutil.copytree(demo_music, tmp_path / "moved"), workers=0)
        assert new.import_labels(tmp_path / "labels.json") == (2, [])
        assert everything(new) == everything(scanned)


@pytest.mark.parametrize("harm", ["cut", "newer", "wrong entry"])
def test_a_bad_export_changes_nothing(scanned, tmp_path, harm):
    path = tmp_path / "labels.json"
    scanned.label("own", "x", 1, 2)
    scanned.export_labels(path)
    scanned.reset_labels("own", 1, 2)
    archive = json.loads(path.read_text())
    archive |= {"version": 9} if harm == "newer" else {"renames": [1]}
    path.write_text(json.dumps(archive)[: -9 if harm == "cut" else None])
    with pytest.raises(InputError, match=r"labels\.json"):
        scanned.import_labels(path)
    assert scanned.labels("own") == []


def test_an_export_never_replaces_a_song(scanned, tmp_path):
    song = synth.write(tmp_path / "song.flac")
    before = song.read_bytes()
    with pytest.raises(InputError, match=r"must end in \.json"):
        scanned.export_labels(song)
    assert song.read_bytes() == before


def test_an_import_goes_by_the_path_only_for_music_of_the_same_length(library, tmp_path):
    for number, name in enumerate("ab"):
        library.scan(synth.write(tmp_path / f"m/{name}.flac", synth.music(track=number)), workers=0)
    library.label("own", "x", 1, 2)
    library.export_labels(tmp_path / "labels.json")
    synth.write(tmp_path / "m/a.flac", synth.music() / 2)
    other = synth.write(tmp_path / "m/b.flac", synth.music("Folk", seconds=9))
    with Library(tmp_path / "new") as new:
        new.scan(tmp_path / "m", workers=0)
        assert new.import_labels(tmp_path / "labels.json") == (1, [str(other)])


def test_an_import_restores_that_a_field_comes_from_folders(scanned, tmp_path):
    scanned.learn("genre", folders=True)
    scanned.export_labels(tmp_path / "labels.json")
    scanned.learn("genre", folders=False)
    scanned.import_labels(tmp_path / "labels.json")
    assert {row.source for row in scanned.labels("genre")} == {"folder"}


def test_removing_counts_the_tracks_that_had_the_label(scanned):
    assert scanned.label("genre", "Rock", where="mood=Lively", how="remove") == 12
    assert scanned.reset_labels("genre", where="mood=Lively") == 12


def test_a_title_that_two_of_many_matches_share_names_neither(scanned, monkeypatch):
    monkeypatch.setattr("timbrel.library.tracks._RANKED_MATCHES", 10)
    with scanned.store.transaction() as db:
        db.execute("UPDATE tracks SET title = 'Study' WHERE id IN (1, 60)")
    with pytest.raises(InputError, match="several tracks"):
        scanned.label("own", "x", "study")
