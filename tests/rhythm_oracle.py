"""The Rhythm Patterns family one plain step after another, in float64. Shares nothing with src."""

import numpy as np

LAYOUTS = {44100: (2**18, 1024, 24), 22050: (2**17, 512, 20), 11025: (2**16, 256, 15)}


def _numbers(text):
    return np.array([line.split() for line in text.strip().split(";")], dtype=float)


(EDGES,) = _numbers("""0 100 200 300 400 510 630 770 920 1080 1270 1480 1720 2000 2320 2700 3150
    3700 4400 5300 6400 7700 9500 12000 15500""")
HERTZ, *CONTOURS = _numbers("""
    31.62 50 70.7 100 141.4 200 316.2 500 707.1 1000 1414 1682 2000 2515 3162 3976 5000 7071
    10000 11890 14140 15500;
    55 40 32 24 19 14 10 6 4 3 2 2 0 -2 -5 -4 0 5 10 14 25 35;
    66 52 43 37 32 27 23 21 20 20 20 20 19 16 13 13 18 22 25 30 40 50;
    76 64 57 51 47 43 41 41 40 40 40 39.5 38 35 33 33 35 41 46 50 60 70;
    89 79 74 70 66 63 61 60 60 60 60 59 56 53 52 53 56 61 65 70 80 90;
    103 96 92 88 85 83 81 80 80 80 80 79 76 72 70 70 75 79 83 87 95 105;
    118 110 107 105 103 102 101 100 100 100 100 99 97 94 90 90 95 100 103 105 108 115""")


def sonogram(segment, sr, n_bands):
    """(bands, 511)."""
    n = LAYOUTS[sr][1]
    window = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(n) / (n - 1))
    frames = np.array([segment[k * n // 2 :][:n] * 2867.2 * window for k in range(511)])
    power = np.abs(np.fft.fft(frames)[:, : n // 2 + 1]) ** 2 / (np.pi * np.sum(window**2))
    power[:, 0] /= 2
    f = np.arange(n // 2 + 1) * sr / n
    bark = [power[:, (EDGES[b] <= f) & (f < EDGES[b + 1])].sum(axis=1) for b in range(n_bands)]
    sone = []
    for i in range(n_bands):
        masked = 0
        for j in range(n_bands):
            x = i - j + 0.474
            masked = masked + 10 ** ((15.81 + 7.5 * x - 17.5 * np.sqrt(1 + x * x)) / 10) * bark[j]
        db = 10 * np.log10(np.maximum(masked, 1))
        levels = [np.interp(EDGES[i + 1], HERTZ, contour) for contour in CONTOURS]
        phon = np.interp(db, levels, [3, 20, 40, 60, 80, 100])
        phon += np.maximum(db - levels[5], 0) * 20 / (levels[5] - levels[4])
        sone.append(np.where(phon >= 40, 2 ** ((phon - 40) / 10), (phon / 40) ** 2.642))
    return np.array(sone)


def stats(rows):
    """The seven statistics of each row, all means first."""
    found = []
    for row in rows:
        m2, m3, m4 = (np.mean((row - row.mean()) ** k) for k in (2, 3, 4))
        shape = (m3 / m2**1.5, m4 / m2**2) if m2 > (1e-12 * row.mean()) ** 2 else (0, 0)
        found.append([row.mean(), m2, *shape, np.median(row), row.min(), row.max()])
    return np.array(found).T.ravel()


def descriptors(y, sr, *, skip=1, step=1, n_bands=None):
    length, _, published = LAYOUTS[sr]
    if len(y) < 45 * sr:
        skip, step = 0, 1
    f = np.arange(1, 61) * sr / length
    rp, ssd, mvd, rh = [], [], [], []
    for k in range(skip, len(y) // length - skip, step):
        sone = sonogram(np.float64(y[k * length : (k + 1) * length]), sr, n_bands or published)
        mod = np.abs(np.fft.fft(sone, 512))[:, 1:61] / 256
        rp.append((mod / (f / 4 + 4 / f)).T.ravel())
        ssd.append(stats(sone))
        mvd.append(stats(mod.T))
        rh.append(mod.sum(axis=0))
    return {
        "rp": np.median(rp, axis=0),
        "ssd": np.mean(ssd, axis=0),
        "mvd": np.mean(mvd, axis=0),
        "rh": np.median(rh, axis=0),
        "tssd": stats(np.transpose(ssd)),
        "trh": stats(np.transpose(rh)),
    }


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def pulsing_noise(seconds, sr, *, seed=0, level=0.1):
    """Noise with a bass note, whose beat and loudness drift, so that no band or segment repeats."""
    random = np.random.default_rng(seed)
    t = np.arange(round(seconds * sr)) / sr
    beat = np.sin(2 * np.pi * (random.uniform(1, 4) + t / 50) * t) ** 4
    sound = random.standard_normal(len(t)) + 2 * np.sin(2 * np.pi * random.uniform(60, 300) * t)
    return (level * sound * (0.05 + beat) * (1.2 + np.sin(t / 3))).astype(np.float32)
