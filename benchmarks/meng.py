"""Meng's methods beside the usual way to compute them, on one core.

Each rival's result is first checked against ours, so both sides do the same job.
"""

from collections.abc import Iterator

import librosa
import numpy as np
from measure import Options, Row, best_seconds
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR
from threadpoolctl import threadpool_limits

from timbrel.features.mfcc import mfcc
from timbrel.features.spectrum import FRAME_LENGTH, HOP_LENGTH, SAMPLE_RATE, frame, get_window
from timbrel.features.waveform import lpc
from timbrel.integration.autoregressive import mar
from timbrel.integration.densities import MarModels
from timbrel.integration.windows import windows
from timbrel.kernels.processes import companion, stabilise, state_covariances
from timbrel.kernels.recursion import mar_log_ppk
from timbrel.kernels.spectral import mar_spectral_distance

WINDOW, WINDOW_HOP = 160, 27  # 1.2 s every 0.2 s
CLIPS = 1000
TIMED_PAIRS = 20


def rows(options: Options) -> Iterator[Row]:
    y = _clip()
    with threadpool_limits(1):
        yield _mfcc(y, n_fft=FRAME_LENGTH, hop_length=HOP_LENGTH, n_mels=30, n_mfcc=6)
        yield _mfcc(y, n_fft=2048, hop_length=512, n_mels=128, n_mfcc=20)
        yield _lpc(y)
        yield _mar(mfcc(y))
        yield _gram(mfcc(y))


def _clip() -> np.ndarray:
    """30 s of pulsing coloured noise; no cost here depends on what the audio holds."""
    rng = np.random.default_rng(0)
    seconds = np.arange(30 * SAMPLE_RATE) / SAMPLE_RATE
    noise = lfilter([1], [1, -0.9], rng.standard_normal(len(seconds)))
    return (noise * (1.2 + np.sin(2 * np.pi * 2 * seconds))).astype(np.float32)


def _mfcc(y: np.ndarray, **shared: int) -> Row:
    def theirs() -> np.ndarray:
        return librosa.feature.mfcc(
            y=y, sr=SAMPLE_RATE, window="hamming", center=False, power=1, htk=True,
            mel_norm=None, **shared,
        ).T  # fmt: skip

    # librosa gives tenths of our unit, from triangles that are straight in Hz rather than in mel.
    np.testing.assert_allclose(mfcc(y, **shared), theirs() / 10, atol=0.03)
    work = f"MFCC of 30 s, frames of {shared['n_fft']}, {shared['n_mels']} bands"
    ours = best_seconds(lambda: mfcc(y, **shared), repeats=15)
    return Row(work, ours, "librosa", best_seconds(theirs, repeats=15), 2)


def _lpc(y: np.ndarray) -> Row:
    weights = get_window("hamming", FRAME_LENGTH).astype(y.dtype)
    frames = frame(y, frame_length=FRAME_LENGTH, hop_length=HOP_LENGTH) * weights

    def theirs() -> np.ndarray:
        return np.array([librosa.lpc(samples, order=12) for samples in frames])

    # librosa uses Burg's method, which agrees closely on windowed frames, and the opposite sign.
    np.testing.assert_allclose(
        lpc(y)[:, :-1].mean(axis=0), -theirs()[:, 1:].mean(axis=0), atol=0.01
    )
    ours = best_seconds(lambda: lpc(y), repeats=15)
    return Row("LPC of 30 s, order 12", ours, "librosa.lpc per frame", best_seconds(theirs), 10)


def _mar(z: np.ndarray) -> Row:
    pieces = windows(z.astype(np.float64), length=WINDOW, hop=WINDOW_HOP)

    def ours() -> np.ndarray:
        return mar(z, length=WINDOW, hop=WINDOW_HOP)

    def theirs() -> list[np.ndarray]:
        return [VAR(piece).fit(3).coefs for piece in pieces]

    np.testing.assert_allclose(
        MarModels.from_vectors(ours(), dims=6).lag_matrices, theirs(), atol=1e-4
    )
    work = f"MAR of 30 s, {len(pieces)} windows"
    seconds = best_seconds(ours, repeats=30)
    return Row(work, seconds, "statsmodels VAR per window", best_seconds(theirs, repeats=5), 100)


def _gram(z: np.ndarray) -> Row:
    models = MarModels.from_vectors(mar(z, length=WINDOW, hop=3)[:CLIPS], dims=6)
    stable = stabilise(models[:: CLIPS // TIMED_PAIRS])
    prepared = list(
        zip(stable.coefficients, stable.means, stable.noise, state_covariances(stable), strict=True)
    )

    def theirs() -> list[float]:
        return [_plain_recursion(prepared[0], other) for other in prepared]

    exact = mar_log_ppk(stable[0], stable, n_frames=WINDOW)[0]
    np.testing.assert_allclose(theirs(), exact, atol=1e-6)
    pairs = CLIPS * (CLIPS - 1) // 2
    return Row(
        f"Spectral MAR Gram matrix of {CLIPS} clips",
        best_seconds(lambda: mar_spectral_distance(models), repeats=2),
        f"the recursion pair by pair, scaled up from {TIMED_PAIRS} pairs",
        best_seconds(theirs) / TIMED_PAIRS * pairs,
        300,
    )


def _plain_recursion(p: tuple[np.ndarray, ...], q: tuple[np.ndarray, ...]) -> float:
    """`ln k` at rho = 1/2 for one pair, with each model's own work already done."""
    (a1, mean1, c1, g1), (a2, mean2, c2, g2) = p, q
    dims, size = a1.shape
    m1, m2 = np.tile(mean1, size // dims), np.tile(mean2, size // dims)
    v1, v2 = mean1 - a1 @ m1, mean2 - a2 @ m2

    def log_det(matrix: np.ndarray) -> float:
        return np.linalg.slogdet(matrix)[1]

    inverse = np.linalg.inv(g1 + g2)
    total = (log_det(g1) + log_det(g2) - (m1 - m2) @ inverse @ (m1 - m2)) / 4
    total -= log_det((g1 + g2) / 2) / 2
    m, s = m2 + g2 @ inverse @ (m1 - m2), g2 @ inverse @ g1
    da, dv, both, own = a1 - a2, v1 - v2, c1 + c2, log_det(c1) + log_det(c2)
    w = c2 @ np.linalg.inv(both)
    f, drift, drive = companion((a2 + w @ da)[None])[0], v2 + w @ dv, w @ c1
    for _ in range(WINDOW - size // dims):
        e, spread = dv + da @ m, da @ s @ da.T + both
        inverse = np.linalg.inv(spread)
        total += (own - e @ inverse @ e) / 4 - log_det(spread / 2) / 2
        gain = s @ da.T @ inverse
        m, s = f @ (m - gain @ e), f @ (s - gain @ da @ s) @ f.T
        m[:dims] += drift
        s[:dims, :dims] += drive
    return total
