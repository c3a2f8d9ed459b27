"""What `refine` adds to `discover` on noisy chaos, and what `suggest` saves in a simulated campaign."""

import itertools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from harness import print_table, run_ensift
from scipy.integrate import solve_ivp

Equations = dict[str, str]

# The equations, a start, and the time of about one oscillation.
CHAOTIC: dict[str, tuple[Equations, list[float], float]] = {
    "Lorenz": ({"x": "10*(y - x)", "y": "x*(28 - z) - y", "z": "x*y - 8/3*z"}, [-8, 8, 27], 1.5),
    "Chen": ({"x": "35*(y - x)", "y": "-7*x - x*z + 28*y", "z": "x*y - 3*z"}, [3, 5, 19], 0.6),
    "Halvorsen": (
        {"x": "-1.4*x - 4*y - 4*z - y^2", "y": "-1.4*y - 4*z - 4*x - z^2", "z": "-1.4*z - 4*x - 4*y - x^2"},
        [-5, 0, 0],
        1.5,
    ),
    "Rucklidge": ({"x": "-2*x + 6.7*y - y*z", "y": "x", "z": "-z + y^2"}, [1, 0, 4.5], 4.5),
    "Sprott B": ({"x": "y*z", "y": "x - y", "z": "1 - x*y"}, [0.5, 0.1, 0.1], 6.0),
}
TRIALS = 40

# The equations, the range of every state's start, and the noise.
CAMPAIGNS: dict[str, tuple[Equations, list[float], float]] = {
    "stiffening spring": ({"x": "v", "v": "-x - 0.5*v - 0.03*x^3"}, [-2, 2], 0.05),
    "competing species": ({"x": "x - 0.5*x^2 - 0.1*x*y", "y": "0.8*y - 0.4*y^2 - 0.06*x*y"}, [0.1, 3], 0.05),
    "reaction chain": (
        {"a": "-a - 0.06*a*c", "b": "a - 0.6*b", "c": "0.6*b - 0.8*c - 0.06*a*c"},
        [0, 3],
        0.05,
    ),
}
CAMPAIGN_TRIALS = 9
MOST_EXPERIMENTS = 24


def terms(equations: Equations) -> dict[tuple[str, str], float]:
    parts = {
        state: sympy.expand(sympy.sympify(text)).as_coefficients_dict() for state, text in equations.items()
    }
    return {
        (state, str(term)): float(weight)
        for state in parts
        for term, weight in parts[state].items()
        if weight
    }


def simulate(equations: Equations, start: Any, times: np.ndarray) -> np.ndarray:
    rates = sympy.lambdify(
        ["t", sympy.symbols(list(equations))], sympy.sympify(list(equations.values())), "math"
    )
    return np.asarray(solve_ivp(rates, times[[0, -1]], start, "DOP853", times, rtol=1e-11, atol=1e-12).y.T)


def write_records(file: Path, names: Any, times: np.ndarray, records: Any) -> None:
    rows = np.vstack([np.c_[np.full(times.size, k), times, record] for k, record in enumerate(records)])
    np.savetxt(file, rows, "%.12g", ",", header=",".join(["trajectory", "t", *names]), comments="")


def error(found: Equations, true: dict[tuple[str, str], float]) -> float:
    got = terms(found)
    return float(
        np.linalg.norm([got.get(key, 0) - true.get(key, 0) for key in got | true])
        / np.linalg.norm([*true.values()])
    )


def score_refine(folder: Path, name: str, trials: int) -> list[object]:
    """On one record of 20 oscillations, with noise of a tenth of the samples' root mean square."""
    equations, start, period = CHAOTIC[name]
    true, times = terms(equations), np.arange(2500) * period / 100
    clean = simulate(equations, start, times)[500:]
    data, result = folder / "data.csv", folder / "found.h5"
    errors, covered = [], []
    for trial in range(trials):
        noise = 0.1 * np.sqrt(np.mean(clean**2)) * np.random.default_rng(trial).standard_normal(clean.shape)
        write_records(data, equations, times[:2000], [clean + noise])
        row = []
        for method in ("stridge", "auto"):
            row.append(
                error(
                    run_ensift("discover", data, "--method", method, "-o", result).result["equations"], true
                )
            )
            refined = run_ensift("refine", result, data).result
            row.append(error(refined["equations"], true))
        errors.append(row)
        # A true term that is missing counts as not covered.
        found = {
            (state, str(sympy.sympify(term["term"]))): term
            for state in equations
            for term in refined["terms"][state]
        }
        covered += [key in found and found[key]["lower"] <= true[key] <= found[key]["upper"] for key in true]
    weak, weak_refined, default, refined_default = 100 * np.median(errors, 0)
    return [
        name,
        weak,
        weak_refined,
        default,
        refined_default,
        refined_default / default,
        100 * np.mean(covered),
    ]


def experiments_needed(folder: Path, name: str, seed: int, guided: bool) -> int:
    """Until `discover` first gives the true terms. Both kinds of campaign share their first experiment."""
    equations, box, noise = CAMPAIGNS[name]
    random, times = np.random.default_rng(seed), np.linspace(0, 4, 81)
    ranges = itertools.chain.from_iterable(["--set", f"suggest.range.{state}={box}"] for state in equations)
    settings = list(ranges)
    records: list[np.ndarray] = []
    data, result = folder / "data.csv", folder / "found.h5"
    for count in range(1, MOST_EXPERIMENTS + 1):
        start = list(random.uniform(box[0], box[1], len(equations)))
        if guided and records:
            start = list(run_ensift("suggest", result, *settings).result["suggestions"][0]["start"].values())
        records.append(
            simulate(equations, start, times) + noise * random.standard_normal((times.size, len(equations)))
        )
        write_records(data, equations, times, records)
        if (
            terms(run_ensift("discover", data, "-o", result).result["equations"]).keys()
            == terms(equations).keys()
        ):
            return count
    return MOST_EXPERIMENTS + 1


def score_suggest(folder: Path, name: str, trials: int) -> list[object]:
    guided, blind = (
        [experiments_needed(folder, name, seed, kind) for seed in range(trials)] for kind in (True, False)
    )
    return [name, float(np.median(guided)), float(np.median(blind)), sorted(guided), sorted(blind)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            f"Median coefficient error in %, over {TRIALS} trials each",
            [
                "system",
                "stridge",
                "then refine",
                "discover",
                "then refine",
                "ratio",
                "95% intervals cover, %",
            ],
            [score_refine(Path(scratch), name, TRIALS) for name in CHAOTIC],
        )
        print_table(
            f"Experiments until the terms are right ({MOST_EXPERIMENTS + 1}: not reached)",
            ["system", "median, suggested", "median, random", "suggested", "random"],
            [score_suggest(Path(scratch), name, CAMPAIGN_TRIALS) for name in CAMPAIGNS],
        )
