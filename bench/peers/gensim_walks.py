"""Skip-gram on exported walks. Usage: DIRECTORY SETTINGS [LABELS, whose vectors it saves]"""

import json
import sys
from pathlib import Path

import numpy as np
from gensim_common import save, train

directory, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
walks = json.loads((directory / "walks.json").read_text())
addresses = walks["addresses"]
steps = np.fromfile(directory / "steps", "i4").reshape(-1, walks["walkLength"])
sentences = [[addresses[step] for step in walk.tolist() if step >= 0] for walk in steps]

model, seconds = train(sentences, settings, from_file=True)
if len(sys.argv) > 3:
    names = [line.split(",")[0] for line in Path(sys.argv[3]).read_text().split()]
    save(directory, [model.wv[name] for name in names[1:]], names)
print(json.dumps({"seconds": seconds}))
