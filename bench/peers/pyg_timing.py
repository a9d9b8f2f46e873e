"""Timing functions that the PyTorch Geometric peers share."""

import base64
import json
import os
import statistics
import time
from functools import partial

import torch


def read_model(path):
    """The settings and the weights of a tsgn model file."""
    model = json.loads(path.read_text())["model"]
    return model["settings"], {
        name.split("/")[1]: torch.frombuffer(
            bytearray(base64.b64decode(array["base64"])), dtype=torch.float32
        )
        for name, array in model["arrays"].items()
        if "/" in name
    }


@torch.inference_mode()
def infer(network, batches):
    return torch.cat([network(batch).softmax(-1)[:, 1] for batch in batches])


def run_epoch(network, optimizer, training, validation):
    for batch in training:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(batch), batch.y, label_smoothing=0.2).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5, foreach=True)
        optimizer.step()
    infer(network, validation)


def measure_median_seconds(work):
    times = []
    while sum(times) < 1 or (len(times) < 3 and sum(times) < 5):
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def list_thread_counts(device):
    """A GPU needs one host thread. On a CPU, more threads can be slower for small tensors."""
    return [1] if device != "cpu" else sorted({1, min(4, os.cpu_count()), os.cpu_count()})


def measure_network(network, settings, training, validation, all_batches):
    """The scores with the given weights, and the seconds of inference and of one epoch."""
    scores = infer(network, all_batches).tolist()
    inference = measure_median_seconds(partial(infer, network, all_batches))
    optimizer = torch.optim.Adam(network.parameters(), settings["learningRate"], fused=True)
    train = partial(run_epoch, network, optimizer, training, validation)
    train()
    return {"epoch": measure_median_seconds(train), "inference": inference, "scores": scores}


def print_best(results):
    best = {key: min(result[key] for result in results) for key in ("epoch", "inference")}
    print(json.dumps({**best, "scores": results[0]["scores"]}))
