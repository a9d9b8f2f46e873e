"""scikit-learn's forest of 100 trees. Usage: DIRECTORY WIDTH THREADS"""

import sys
from pathlib import Path

import numpy as np
from common import report_timing
from sklearn.ensemble import RandomForestClassifier

directory, width, threads = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])


def read(part):
    rows = np.fromfile(directory / f"{part}-rows").reshape(-1, width)
    return rows, np.fromfile(directory / f"{part}-labels", "u1")


train, test = read("train"), read("test")
report_timing(
    lambda: RandomForestClassifier(100, n_jobs=threads, random_state=0).fit(*train),
    lambda forest: [forest.score(*test)],
)
