"""The usual script: librosa.load, mean and spread of 20 MFCCs and their deltas, and an SVC.

librosa_svm.py train MODEL DIR
librosa_svm.py tag MODEL DIR
"""

import pickle
import sys
from pathlib import Path

import librosa
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def features(path: Path) -> np.ndarray:
    samples, rate = librosa.load(path)
    mfcc = librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=20)
    # The default mode refuses clips of under nine frames.
    frames = np.vstack([mfcc, librosa.feature.delta(mfcc, mode="nearest")])
    return np.concatenate([frames.mean(axis=1), frames.std(axis=1)])


if __name__ == "__main__":
    job, model_path, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    paths = sorted(folder.rglob("*.wav"))
    points = [features(path) for path in paths]
    if job == "train":
        model = make_pipeline(StandardScaler(), SVC()).fit(points, [p.parent.name for p in paths])
        model_path.write_bytes(pickle.dumps(model))
    else:
        for path, label in zip(
            paths, pickle.loads(model_path.read_bytes()).predict(points), strict=True
        ):
            print(path, label)
