import mutagen
import numpy as np
import pytest
import synth
from mutagen import apev2, id3

from timbrel.audio import identity
from timbrel.audio.decode import AudioFile


@pytest.fixture(params=["sampled", "read whole"], autouse=True)
def both_ways(request, monkeypatch):
    if request.param == "sampled":
        monkeypatch.setattr(identity, "_READ_WHOLE_BELOW_SECONDS", 1)


def identify(path):
    with AudioFile(path) as file:
        return identity.identify(file)


@pytest.mark.parametrize("name", [name for name in synth.FORMATS if name != "au"])
def test_tags_do_not_matter_but_audio_does(tmp_path, name):
    path = synth.write_as(name, tmp_path / "a")
    before = identify(path)
    assert before.seconds == pytest.approx(4, abs=0.1)
    tagged = mutagen.File(path)
    if tagged.tags is None:
        tagged.add_tags()
    if isinstance(tagged.tags, id3.ID3):
        tagged.tags.add(id3.TIT2(text="x" * 70_000))
    else:
        tagged["\xa9nam" if path.suffix == ".m4a" else "title"] = "x" * 20_000
    tagged.save()
    assert identify(path) == before
    other = synth.write_as(name, tmp_path / "b", synth.music(track=1))
    assert identify(other).recording != before.recording


def test_tags_at_the_end_of_an_mp3_do_not_matter(tmp_path):
    path = synth.write_as("mp3", tmp_path / "a")
    before = identify(path)
    ape = apev2.APEv2()
    ape["Title"] = "x" * 500
    ape.save(path)
    path.write_bytes(path.read_bytes() + b"TAG".ljust(128, b"a"))
    assert identify(path) == before


@pytest.mark.parametrize("name", ["mp3", "flac", "wav"])
def test_a_truncated_file_has_its_true_length(tmp_path, name):
    path = synth.write_as(name, tmp_path / "a", np.random.default_rng(0).uniform(-0.3, 0.3, 88200))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert identify(path).seconds == pytest.approx(2, abs=0.15)


def test_a_chained_ogg_has_the_length_of_all_links(tmp_path):
    links = [synth.write_as("vorbis", tmp_path / str(n), synth.music(track=n)) for n in range(2)]
    (tmp_path / "chain.ogg").write_bytes(b"".join(link.read_bytes() for link in links))
    assert identify(tmp_path / "chain.ogg").seconds == pytest.approx(8, abs=0.1)
