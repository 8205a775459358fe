"""What the benchmarks share: timing, peak memory and tables."""

import gc
import json
import math
import re
import subprocess
import sys
import time
from pathlib import Path


def best_time(job, repeats=5):
    """The shortest of several runs, in seconds, after one that compiles and warms up."""
    job()
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes():
    """This process's peak memory, on Linux. `getrusage` would count that of its parent too."""
    status = Path("/proc/self/status")
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) if status.exists() else math.nan


def in_fresh_process(setup, job, repeats=3):
    """The best time of the statement `job`, and the peak memory of its process in MB."""
    script = (
        "import json, stabrbm\nfrom tests.benchmarks.timing import best_time, peak_bytes\n"
        f"{setup}\nseconds = best_time(lambda: {job}, {repeats})\n"
        "print(json.dumps([seconds, peak_bytes() / 1e6]))"
    )
    return json.loads(subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout)


def command_time(*arguments, repeats=3):
    """The best time of `stabrbm ARGUMENTS` as a whole process."""
    command = [sys.executable, "-m", "stabrbm", *map(str, arguments)]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def print_table(header, rows):
    """A Markdown table, row by row as the results come."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
