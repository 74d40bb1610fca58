"""The transformers of features, integration and kernels, alone and chained."""

import pickle
import wave

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks, get_tags

from timbrel.errors import InputError
from timbrel.features.estimators import ShortTimeFeatures
from timbrel.integration import estimators as integrators
from timbrel.kernels import estimators as kernels

RNG = np.random.default_rng(0)
LABELS = np.arange(12) % 2
# The classes have the same mean and variance, and differ only in how they move.
SEQUENCES = [
    lfilter([1], [1, 0.6 - 1.2 * label], RNG.standard_normal((150 + i, 2)), axis=0)
    for i, label in enumerate(LABELS)
]
SIGNALS = [
    lfilter([1], [1, 0.6 - 1.2 * label], RNG.standard_normal(9000 + 50 * i))
    for i, label in enumerate(LABELS)
]
KERNELS = [
    *(
        kind(model)
        for kind in (kernels.ProductKernel, kernels.DivergenceKernel)
        for model in ("gaussian", "mixture", "mar")
    ),
    kernels.ProductKernel(n_frames=5, gamma=1),
    kernels.ConvolutionKernel(),
]
ESTIMATORS = [
    ShortTimeFeatures(),
    integrators.MeanVar(),
    integrators.MeanCov(length=50),
    integrators.LowEnergyRatio(),
    integrators.HighZcrRatio(),
    integrators.Stack(),
    integrators.StackedPca(),
    integrators.Mar(length=50, hop=20),
    integrators.Dar(),
    integrators.Gmm(),
    integrators.FilterbankCoefficients(),
    integrators.BeatSpectrum(max_lag=20),
    kernels.FourierEmbedding(),
    kernels.CepstralEmbedding(),
    *KERNELS,
]
# The rest of scikit-learn's checks feed tables, which are not clips.
CHECKS = [
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_parameters_default_constructible,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_set_params,
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
    estimator_checks.check_mixin_order,
    estimator_checks.check_valid_tag_types,
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    for check in CHECKS:
        check(type(estimator).__name__, clone(estimator))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_clips_result_does_not_depend_on_its_batch(estimator):
    clips = SIGNALS if isinstance(estimator, ShortTimeFeatures) else SEQUENCES
    if get_tags(estimator).requires_fit:
        with pytest.raises(NotFittedError):
            estimator.transform(clips)
    together = clone(estimator).fit_transform(clips)
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(clips)))
    assert len(together) == len(clips)
    assert fitted.get_params() == estimator.get_params()
    for found, expected in zip(fitted.transform(clips[:8:-1]), together[:8:-1], strict=True):
        assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_each_kernel_classifies_signals(kernel):
    pipeline = make_pipeline(ShortTimeFeatures(), kernel, SVC(kernel="precomputed"))
    assert cross_val_score(pipeline, SIGNALS, LABELS, cv=2).mean() == 1


def test_a_search_finds_that_dynamics_matter():
    pipeline = make_pipeline(kernels.ProductKernel(), SVC(kernel="precomputed"))
    search = GridSearchCV(pipeline, {"productkernel__model": ["gaussian", "mar"]}, cv=3)
    search.fit(SEQUENCES, LABELS)
    assert (search.best_params_, search.best_score_) == ({"productkernel__model": "mar"}, 1)


def test_integrators_chain():
    steps = integrators.Dar(order=1, length=50), integrators.MeanVar(), StandardScaler(), SVC()
    assert cross_val_score(make_pipeline(*steps), SEQUENCES, LABELS, cv=3).mean() > 0.9


def test_a_path_and_its_signal_give_the_same_features(tmp_path):
    samples = (3000 * SIGNALS[0]).astype("<i2")
    with wave.open(str(tmp_path / "clip.wav"), "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    features = ShortTimeFeatures(["mfcc", "ste"])
    from_path, from_signal = features.transform([tmp_path / "clip.wav", samples])
    assert from_path.shape[1] == 7
    assert_allclose(from_path, from_signal, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("estimator", "clips", "message"),
    [
        (ShortTimeFeatures(), [SIGNALS[0], np.ones(9)], "clip 1: the audio is too short"),
        (ShortTimeFeatures(), "clip.wav", "list of paths"),
        (ShortTimeFeatures(), SIGNALS[0], "clip 0: the signal must have shape"),
        (integrators.Mar(length=151), SEQUENCES, "sequence 0: the sequence is too short"),
        (integrators.MeanVar(), SEQUENCES[0], r"sequence 0 must have shape \(frames, D\)"),
        (kernels.ProductKernel("hmm"), SEQUENCES, "model must be one of"),
        (kernels.FourierEmbedding(relative_width=0), SEQUENCES, "relative_width"),
    ],
)
def test_bad_input_is_named(estimator, clips, message):
    with pytest.raises(InputError, match=message):
        estimator.fit_transform(clips)
