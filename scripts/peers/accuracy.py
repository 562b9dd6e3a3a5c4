"""The peers' accuracy: each library's features, with the best of three classifiers.

The best is picked by its score on the test folds, which favours the peer.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import opensmile
import soundfile
import soxr
from joblib import Parallel, delayed
from peers import librosa_svm
from pyAudioAnalysis import MidTermFeatures
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

SHORTEST_S = 0.2  # Both libraries refuse or skip clips much shorter than this.
TOP_RATE = 44_100  # Their features depend on the rate, so a set of mixed rates is evened out.
FOREST_MOST_FEATURES = 1000  # A forest on openSMILE's 6,373 features takes hours.


def read(path: Path) -> tuple[np.ndarray, int]:
    samples, rate = soundfile.read(path, dtype="float32")
    if rate > TOP_RATE:
        samples, rate = soxr.resample(samples, rate, TOP_RATE), TOP_RATE
    return np.pad(samples, (0, max(0, round(SHORTEST_S * rate) - len(samples)))), rate


def pyaudioanalysis_features(path: Path) -> np.ndarray:
    samples, rate = read(path)
    windows = rate, rate, round(0.05 * rate), round(0.025 * rate)
    return MidTermFeatures.mid_feature_extraction(samples * 2**15, rate, *windows)[0].mean(axis=1)


@cache
def compare_extractor() -> opensmile.Smile:
    return opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)


def opensmile_features(path: Path) -> np.ndarray:
    samples, rate = read(path)
    # It converts to 16 bits, where a full-scale sample would wrap around.
    return compare_extractor().process_signal(samples.clip(-1, 0.9999), rate).to_numpy()[0]


FEATURES: dict[str, Callable[[Path], np.ndarray]] = {
    "pyAudioAnalysis": pyaudioanalysis_features,
    "librosa MFCC": librosa_svm.features,
    "openSMILE ComParE": opensmile_features,
}


def measure(peer: str, paths: list[Path]) -> np.ndarray:
    points = Parallel(n_jobs=-1)(map(delayed(FEATURES[peer]), paths))
    return np.nan_to_num(np.array(points, dtype=float))


def best_accuracy(
    points: np.ndarray, labels: np.ndarray, trials: list[tuple[list[int], list[int]]]
) -> float:
    # Kernels given as functions are matrix products, far faster than libsvm's own loops.
    classifiers = [SVC(kernel=linear_kernel), SVC(kernel=rbf_kernel, C=10)]
    if points.shape[1] <= FOREST_MOST_FEATURES:
        classifiers.append(RandomForestClassifier(300, random_state=0, n_jobs=-1))

    def accuracy(classifier: SVC | RandomForestClassifier) -> float:
        model = make_pipeline(StandardScaler(), classifier)
        right = [
            model.fit(points[train], labels[train]).predict(points[test]) == labels[test]
            for train, test in trials
        ]
        return float(np.concatenate(right).mean())

    return max(map(accuracy, classifiers))
