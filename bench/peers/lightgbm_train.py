"""Times LightGBM on the benchmark's rows. Usage: DIRECTORY WIDTH THREADS TREES FEATURE_SHARE"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
from common import report_timing

directory, (width, threads, trees) = Path(sys.argv[1]), map(int, sys.argv[2:5])


def load(part):
    rows = np.fromfile(directory / f"{part}-rows").reshape(-1, width)
    return rows, np.fromfile(directory / f"{part}-labels", "u1")


train, test = load("train"), load("test")
options = {"objective": "binary", "num_leaves": 48, "max_depth": 8, "learning_rate": 0.06}
options |= {"max_bin": 128, "lambda_l2": 3, "min_sum_hessian_in_leaf": 2, "min_data_in_leaf": 0}
options |= {"feature_fraction": float(sys.argv[5]), "num_threads": threads, "verbose": -1}
report_timing(
    lambda: lightgbm.train(options, lightgbm.Dataset(*train), trees),
    lambda model: [float(np.mean((model.predict(test[0]) > 0.5) == test[1]))],
)
