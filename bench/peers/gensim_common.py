"""Training and tokenizing functions that the gensim peers share."""

import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument


def train(sentences, settings, from_file):
    """Returns the model and its training seconds. With `from_file`, gensim reads without the GIL."""
    shared = {
        "vector_size": settings["dimensions"],
        "epochs": settings["epochs"],
        "negative": settings["negatives"],
        "hs": int(settings["negatives"] == 0),
        "sample": settings["subsample"],
        "min_count": settings.get("minCount", 1),
        "workers": settings["threads"],
    }
    if "window" in settings:
        model, corpus = Word2Vec(sg=1, window=settings["window"], **shared), sentences
    else:
        model = Doc2Vec(dm=0, **shared)
        corpus = [TaggedDocument(words, [index]) for index, words in enumerate(sentences)]
    with tempfile.NamedTemporaryFile("w") as file:
        source = {"corpus_file": file.name} if from_file else {"corpus_iterable": corpus}
        if from_file:
            file.writelines(" ".join(words) + "\n" for words in sentences)
            file.flush()
        model.build_vocab(**source)
        sizes = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
        start = time.perf_counter()
        model.train(**source, **sizes, epochs=model.epochs)
        return model, time.perf_counter() - start


def create_tokenizer(documents, min_graphs, coarsen):
    """Returns a tokenizer that applies `coarsen` to labels in fewer than `min_graphs` documents."""
    graphs = Counter(label for labels in documents for label in set(labels))

    def tokenize(labels):
        return [label if graphs[label] >= min_graphs else coarsen(label) for label in labels]

    return tokenize


def save(directory, rows, names):
    np.save(Path(directory) / "vectors.npy", np.asarray(rows))
    (Path(directory) / "vectors.graphs.csv").write_text("\n".join(names) + "\n")
