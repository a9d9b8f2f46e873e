"""Graph2Vec or DeepKernel on exported labels. Usage: DIRECTORY SETTINGS [folds]

It times the training or, with `folds`, embeds every graph for each split in splits.json.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from gensim_common import create_tokenizer, save, train

directory, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
is_kernel = settings["method"] == "deepkernel"
random = np.random.default_rng(0)


def read(step):
    ends = np.cumsum(np.fromfile(directory / f"sizes{step}", "u4"))
    return [
        part.tolist()
        for part in np.split(np.fromfile(directory / f"labels{step}", "u8"), ends[:-1])
    ]


def create_sentences(documents, trained):
    # A label's top ten bits hold its iteration and the bit length of its node's degree.
    tokenize = create_tokenizer(trained, settings["minGraphs"], lambda label: label >> 54 << 54)
    counts = Counter(word for labels in trained for word in tokenize(labels))

    def order_tokens(labels):
        if is_kernel:
            return sorted(tokenize(labels), key=lambda word: (word >> 60, -counts[word], word))
        return random.permutation(np.array(tokenize(labels), "u8")).tolist()

    return [[str(word) for word in order_tokens(labels)] for labels in documents]


def infer_vector(model, words):
    if not is_kernel:
        return model.infer_vector(words)
    known = [(word, count) for word, count in Counter(words).items() if word in model.wv]
    return sum((count * model.wv[word] for word, count in known), np.zeros(model.vector_size))


def embed(documents, rows):
    sentences = create_sentences(documents, [documents[row] for row in rows])
    model, _ = train([sentences[row] for row in rows], settings, from_file=False)
    return np.array([infer_vector(model, words) for words in sentences])


corpora = [read(0), read(1)]
if len(sys.argv) == 3:
    texts = [create_sentences(documents, documents) for documents in corpora]
    times = [
        sum(train(text, settings, from_file)[1] for text in texts) for from_file in (False, True)
    ]
    print(json.dumps({"seconds": min(times)}))
else:
    plan = json.loads((directory / "splits.json").read_text())
    parts, names = [], ["address,split"]
    for number, split in enumerate(plan["splits"]):
        trained = set(split["train"])
        rows = [row for row, target in enumerate(plan["targets"]) if target in trained]
        rows = random.permutation(rows)
        parts.append(np.hstack([embed(documents, rows) for documents in corpora]))
        names += [f"{target},{number}" for target in plan["targets"]]
    save(directory, np.vstack(parts), names)
    print("{}")
