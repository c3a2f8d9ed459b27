"""Writes the simulated records of the ODE examples: `python3 input/make_records.py` (needs SciPy).

The systems are those of Kulkarni, Gupta and Lermusiaux (2020).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp

NOISE = 0.1


@dataclass
class Example:
    folder: str
    names: str
    rates: Callable[..., Sequence[float]]
    starts: Sequence[Sequence[float]]
    step: float
    samples: int
    noisy_too: bool = False


def plankton(n: float, p: float, d: float) -> Sequence[float]:
    uptake = n * p / (0.3 + n)
    return (-uptake + 0.5 * p + 0.06 * d, uptake - 0.55 * p, 0.05 * p - 0.06 * d)


EXAMPLES = [
    Example(
        "lorenz",
        "xyz",
        lambda x, y, z: (10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z),
        [(-8, 8, 27)],
        0.01,
        1001,
        True,
    ),
    Example(
        "rossler",
        "xyz",
        lambda x, y, z: (-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)),
        [(1, -6, 0.03)],
        0.05,
        2001,
        True,
    ),
    Example(
        "hyperchaotic",
        "xyzw",
        lambda x, y, z, w: (-y - z, x + 0.25 * y + w, 3 + x * z, -0.5 * z + 0.05 * w),
        [(-10, -6, 0, 10)],
        0.025,
        2401,
        True,
    ),
    Example(
        "lorenz-yz",
        "xyz",
        lambda x, y, z: (10 * (y * z - x), x * (28 - z), x * y - 2.667 * z),
        [(1, 1, 1)],
        0.002,
        1001,
    ),
    Example(
        "lorenz-quadratic",
        "xyz",
        lambda x, y, z: (10 * (y * z - x), x * (28 - z), (x * y) ** 2 - 2.667 * z),
        [(1, 1, 1)],
        0.001,
        1501,
    ),
    Example("plankton", "NPD", plankton, [(1, 0.1, 0.1), (0.2, 0.6, 0.5), (2, 0.3, 0.05)], 0.2, 201),
]


def write(example: Example) -> None:
    time = example.step * np.arange(example.samples)
    runs = [
        solve_ivp(
            lambda _, state: example.rates(*state),
            time[[0, -1]],
            start,
            "DOP853",
            time,
            rtol=1e-12,
            atol=1e-13,
        )
        for start in example.starts
    ]
    states = np.vstack([run.y.T for run in runs])
    keys = {"trajectory": np.repeat(np.arange(len(runs)) + 1, len(time))} if len(runs) > 1 else {}
    keys["t"] = np.tile(time, len(runs))
    files = {"clean.csv": (states, "%.10g")}
    if example.noisy_too:
        files["noisy.csv"] = (states + NOISE * np.random.default_rng(1).standard_normal(states.shape), "%.5g")
    for name, (values, form) in files.items():
        path = Path(__file__).parent / example.folder / name
        header = ",".join([*keys, *example.names])
        np.savetxt(path, np.column_stack([*keys.values(), values]), form, ",", header=header, comments="")


if __name__ == "__main__":
    for example in EXAMPLES:
        write(example)
