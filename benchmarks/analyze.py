"""Race `mlexp analyze` against fg-data-profiling on Adult, and time it on a long and on a wide table.

    python benchmarks/analyze.py --adult adult.data.gz --profiler-python profiler/bin/python

The profiler needs an older pandas, so it lives in an environment of its own. Every time is that of a whole
process, imports and reading included. Memory is the peak of the process and its children together.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation",
    "relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country", "y",
]  # fmt: skip
PROFILER = """
import sys
import pandas as pd
from data_profiling import ProfileReport
ProfileReport(pd.read_csv(sys.argv[1], na_values="?"), progress_bar=False).to_file(sys.argv[2])
"""


@dataclass(frozen=True)
class Timing:
    first_output: float
    whole: float
    gigabytes: float


def timed(command: list[str | Path]) -> Timing:
    with tempfile.TemporaryFile() as errors:
        started, peak = time.perf_counter(), [0]
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=errors)
        watcher = threading.Thread(target=watch_memory, args=(process, peak))
        watcher.start()
        next((line for line in process.stdout if line.strip()), None)
        first_output = time.perf_counter() - started
        process.communicate()
        whole = time.perf_counter() - started
        watcher.join()
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read().decode(errors="replace"))
    return Timing(first_output, whole, peak[0] / 1e9)


def watch_memory(process: psutil.Popen, peak: list[int]) -> None:
    while process.returncode is None:
        with contextlib.suppress(psutil.Error):
            # Forked workers share most of their pages, which the proportional size counts once.
            sizes = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
            peak[0] = max(peak[0], sum(getattr(size, "pss", size.rss) for size in sizes))
        time.sleep(0.25)


def analyze(path: Path) -> Timing:
    mlexp = Path(sys.executable).with_name("mlexp")
    return timed([mlexp, "analyze", path, "--target", "y", "--no-cache", "--runs-dir", path.parent / "runs"])


def race(adult: Path, profiler: Path, repeats: int, folder: Path) -> None:
    path = folder / "adult.csv"
    pd.read_csv(adult, names=ADULT_COLUMNS, skipinitialspace=True).to_csv(path, index=False)
    rival = [profiler, "-c", PROFILER, path, folder / "profile.html"]
    # The first turn of each only warms the caches of fonts, bytecode and files.
    turns = [(analyze(path), timed(rival)) for _ in range(repeats + 1)][1:]
    printed = statistics.median(ours.first_output for ours, _ in turns)
    whole = statistics.median(ours.whole for ours, _ in turns)
    theirs = statistics.median(theirs.whole for _, theirs in turns)
    print(f"Adult, median of {repeats}: fg-data-profiling takes {theirs:.1f} s")
    print(f"  mlexp prints its numbers after {printed:.1f} s: {theirs / printed:.1f}× sooner (goal: 3×)")
    print(f"  and ends, figures included, after {whole:.1f} s: {theirs / whole:.1f}× faster (goal: 1.5×)")


def synthetic(rows: int, numbers: int, categories: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, numbers)).round(5)).add_prefix("x")
    for position in range(categories):
        levels = [f"level {level}" for level in range(3 ** (position + 1))]
        frame[f"kind{position}"] = random.choice(levels, rows)
    return frame.assign(y=np.where(frame["x0"] + random.normal(size=rows) > 0, "yes", "no"))


def scale(share: float, folder: Path) -> None:
    for rows, numbers, categories in ((int(1_000_000 * share), 9, 5), (100, int(10_000 * share) - 1, 0)):
        path = folder / "synthetic.csv"
        synthetic(rows, numbers, categories).to_csv(path, index=False)
        timing = analyze(path)
        size = f"{rows:,} × {numbers + categories + 1:,}"
        print(f"{size}: {timing.whole:.1f} s and {timing.gigabytes:.2f} GB (goal at full size: 30 s, 2 GB)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--adult", type=Path, help="UCI's adult.data, plain or gzipped")
    parser.add_argument("--profiler-python", type=Path, help="a Python that has fg-data-profiling")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--scale", type=float, default=1, help="the share of the synthetic sizes; 0 skips them"
    )
    arguments = parser.parse_args()
    if bool(arguments.adult) != bool(arguments.profiler_python):
        parser.error("the race needs both --adult and --profiler-python")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.adult:
            race(arguments.adult, arguments.profiler_python, arguments.repeats, Path(folder))
        if arguments.scale:
            scale(arguments.scale, Path(folder))


if __name__ == "__main__":
    main()
