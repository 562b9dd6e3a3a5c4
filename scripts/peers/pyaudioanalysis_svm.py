"""pyAudioAnalysis's own training and tagging, with the windows that its manual uses.

pyaudioanalysis_svm.py train MODEL DIR
pyaudioanalysis_svm.py tag MODEL DIR
"""

import sys
from pathlib import Path

from pyAudioAnalysis import audioTrainTest

if __name__ == "__main__":
    job, model_path, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    if job == "train":
        folders = [str(path) for path in sorted(folder.iterdir()) if path.is_dir()]
        audioTrainTest.extract_features_and_train(folders, 1.0, 1.0, 0.05, 0.05, "svm", model_path)
    else:
        for path in sorted(folder.rglob("*.wav")):
            number, _, labels = audioTrainTest.file_classification(str(path), model_path, "svm")
            print(path, labels[int(number)])
