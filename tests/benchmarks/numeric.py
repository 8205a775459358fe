"""The numeric method over 20 seeds: `python -m tests.benchmarks.numeric [--seeds N] [WORD ...]`.

Times are wall times of `solve`, with its certificate, after one warm-up. Words pick the rows that hold them.
"""

import argparse
import statistics
import time

import numpy as np

import stabrbm
from tests.random_codes import random_tableau

TARGETS = {"cluster1d": 1, "toric2d": 5, "toric3d": 30}  # median seconds
FAMILIES = [
    ("cluster1d", {"size": 3}),
    ("cluster1d", {"size": 1_000_000}),
    ("cluster1d", {"size": 1_000, "periodic": False}),
    ("toric2d", {"size": 2}),
    ("toric2d", {"size": (300, 500)}),
    ("toric3d", {"size": (2, 3, 4)}),
    ("toric3d", {"size": 32}),
    ("cluster2d", {"size": 100}),
    ("cluster3d", {"size": 20}),
    ("xcube", {"size": 10}),
    ("haah", {"size": 10}),
    ("bivariate-bicycle", {}),
    ("surface", {"size": 7}),
    ("color", {"size": 7}),
    ("five-qubit", {}),
    ("steane", {}),
    ("shor", {}),
    ("ghz", {"size": 8}),
]


def cases():
    """Each row's label and target, and a function from the seed to its code."""
    for family, parameters in FAMILIES:
        label = " ".join([family, *(f"{name}={value}" for name, value in parameters.items())])
        code = stabrbm.make_code(family, **parameters)
        yield label, TARGETS.get(family, ""), lambda seed, code=code: code
    yield "random state, new for each seed", "", random_state


def random_state(seed):
    return stabrbm.StabilizerCode.from_stim(random_tableau(np.random.default_rng(seed), 7, 140))


def timed(code, seed):
    """The seconds taken and the number of neurons, which is None on failure."""
    start = time.perf_counter()
    try:
        neurons = stabrbm.solve(code, method="numeric", seed=seed, time_limit=60).num_hidden
    except stabrbm.NumericSearchError:
        neurons = None
    return time.perf_counter() - start, neurons


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    timed(stabrbm.make_code("toric2d"), 0)
    print("| code | qubits | solved | median s | worst s | target s | most neurons |\n" + "| --- " * 7 + "|")
    for label, target, code_for in cases():
        if options.words and not any(word in label for word in options.words):
            continue
        seconds, neurons = zip(*(timed(code_for(seed), seed) for seed in range(options.seeds)), strict=True)
        found = [count for count in neurons if count is not None]
        print(
            f"| {label} | {code_for(0).num_qubits:,} | {len(found)}/{options.seeds} | {statistics.median(seconds):.3f} "
            f"| {max(seconds):.3f} | {target} | {max(found, default=0):,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
