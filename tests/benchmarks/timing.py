"""What the benchmarks share: timing, peak memory and tables."""

import gc
import json
import subprocess
import sys
import time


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


def in_fresh_process(setup, job, repeats=3):
    """The best time of the statement `job`, and the peak memory of its process in MB."""
    script = (
        "import json, resource, stabrbm\nfrom tests.benchmarks.timing import best_time\n"
        f"{setup}\nseconds = best_time(lambda: {job}, {repeats})\n"
        "print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))"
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
