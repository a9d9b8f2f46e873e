"""The memset bandwidth of all threads, on fresh and on reused huge pages. Usage: THREADS"""

import ctypes
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

THREADS = int(sys.argv[1])
BYTES_PER_THREAD = 330_000_000 // THREADS


def measure_bandwidth(pool, memory):
    start = time.perf_counter()
    list(
        pool.map(
            lambda i: ctypes.memset(memory.ctypes.data + i * BYTES_PER_THREAD, 1, BYTES_PER_THREAD),
            range(THREADS),
        )
    )
    return memory.size / (time.perf_counter() - start)


with ThreadPoolExecutor(THREADS) as threads:
    fresh = max(
        measure_bandwidth(threads, np.empty(BYTES_PER_THREAD * THREADS, "u1")) for _ in range(7)
    )
    buffer = np.empty(BYTES_PER_THREAD * THREADS, "u1")
    reused = max(measure_bandwidth(threads, buffer) for _ in range(7))
print(json.dumps({"answer": [fresh, reused]}))
