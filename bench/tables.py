"""Reading a large CSV: all of `ensift discover` at degree 1, beside pandas.read_csv alone."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table, run_ensift, time_peer

GIGABYTE = 10**9


def write_record(path: Path) -> None:
    """Short records of x' = y, y' = -x with their rates, at full precision, until the file has 1 GB."""
    t = np.linspace(0, 100, 100_000)
    block = np.c_[t, np.sin(t), np.cos(t), np.cos(t), -np.sin(t)]
    lines = "".join("#," + ",".join(map(repr, row)) + "\n" for row in block.tolist())
    with path.open("w") as file:
        file.write("trajectory,t,x,y,x_t,y_t\n")
        for record in range(GIGABYTE // len(lines) + 1):
            file.write(lines.replace("#", str(record)))


def read_with_pandas(path: Path) -> int:
    return len(pd.read_csv(path))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.csv"
        write_record(path)
        timings = {
            "pandas.read_csv": time_peer(read_with_pandas, path),
            "ensift discover, 1 rank": run_ensift("discover", path, "--degree", 1),
            "ensift discover, 2 ranks": run_ensift("discover", path, "--degree", 1, ranks=2),
        }
    rows = [[name, timing.seconds, timing.megabytes] for name, timing in timings.items()]
    print_table("A 1 GB CSV of 6 columns", ["tool", "seconds", "MB a process"], rows)


if __name__ == "__main__":
    main()
