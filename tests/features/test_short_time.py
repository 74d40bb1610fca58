import numpy as np
import pytest

from timbrel.errors import InputError
from timbrel.features.short_time import short_time_features


def test_all_features_share_their_frames():
    features = short_time_features(np.random.default_rng(0).standard_normal(4000))
    widths = {"mfcc": 6, "delta_mfcc": 6, "lpc": 13, "zcr": 1, "ste": 1}
    widths |= {"envelope": 31, "centroid": 1, "spread": 1, "flatness": 21}
    assert {name: z.shape for name, z in features.items()} == {
        name: (19, width) for name, width in widths.items()
    }


def test_frames_of_different_lengths_are_centred_alike():
    click = np.zeros(4000)
    click[512 + 7 * 165] = 1
    features = short_time_features(click, ["mfcc", "envelope"])
    assert features["mfcc"][:, 0].argmax() == features["envelope"].sum(axis=1).argmax() == 7


@pytest.mark.parametrize("names", [[], "mfcc", ["mfcc", "pitch"]])
def test_wrong_names_are_answered_with_the_right_ones(names):
    with pytest.raises(InputError, match="delta_mfcc"):
        short_time_features(np.ones(4000), names)
