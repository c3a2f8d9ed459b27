"""How often, and how fast, `ensift discover` with no options finds the right equations, beside PySINDy."""

import json
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import numpy as np
import pysindy
import sympy
from harness import print_table, public_data, run_ensift, time_peer
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array: TypeAlias = NDArray[np.float64]
Equations = dict[str, str]
Terms = set[tuple[str, str]]

CHAOTIC_NOISE = (0, 0.01, 0.05, 0.1)
TEXTBOOK_NOISE = (0, 0.05)


def formulas(equations: Equations) -> list[Any]:
    names = {name: sympy.Symbol(name) for name in equations}
    return [sympy.sympify(text, locals=names) for text in equations.values()]


def terms_of(equations: Equations) -> Terms:
    return {
        (state, str(part.as_coeff_Mul()[1]))
        for state, rate in zip(equations, formulas(equations))
        for part in sympy.Add.make_args(sympy.expand(rate))
        if part != 0
    }


def curve(equations: Equations, start: Array, time: Array) -> Array:
    """[sample, state]; NaN from where the solution blows up or stalls."""
    rates = sympy.lambdify(sympy.symbols(["t", *equations]), formulas(equations), "numpy")
    calls = iter(range(3_000_000))

    def slope(t: float, state: Array) -> Any:
        if next(calls, None) is None or not np.abs(state).max() < 1e8:
            raise FloatingPointError
        return rates(t, *state)

    states = np.full((len(time), len(equations)), np.nan)
    try:
        run = solve_ivp(slope, (time[0], time[-1]), start, "LSODA", time, rtol=1e-10, atol=1e-12)
        states[: len(run.t)] = np.transpose(run.y)
    except FloatingPointError:
        pass
    return states


def ours(names: list[str], time: Array, records: Array) -> tuple[Equations, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "records.csv")
        keys = np.repeat(np.arange(len(records)), len(time)), np.tile(time, len(records))
        header = ",".join(["trajectory", "t", *names])
        np.savetxt(
            path, np.column_stack([*keys, np.vstack(list(records))]), "%.17g", ",", header=header, comments=""
        )
        run = run_ensift("discover", path)
    return run.result["equations"], run.seconds


def peer_fits(problems: list[tuple[list[str], Array, Array]]) -> list[Terms]:
    """PySINDy's weak form at degree 4 with its default threshold."""
    warnings.simplefilter("ignore")
    found = []
    for names, time, records in problems:
        np.random.seed(0)
        library = pysindy.WeakPDELibrary(
            pysindy.PolynomialLibrary(4), spatiotemporal_grid=time, K=200, H_xt=time[-1] / 50
        )
        model = pysindy.SINDy(feature_library=library).fit(list(records), t=time, feature_names=names)
        features = np.array([name.replace(" ", "*") for name in model.get_feature_names()])
        found.append(
            terms_of({n: "+".join(features[row != 0]) or "0" for n, row in zip(names, model.coefficients())})
        )
    return found


def chaotic(systems: list[Any], seed: int) -> Iterator[list[object]]:
    """Five records of 1,000 samples, 100 a period, with noise as a share of the RMS of all samples."""
    times = [np.arange(5000) * system["period"] / 100 for system in systems]
    clean = [curve(s["equations"], s["start"], time).reshape(5, 1000, -1) for s, time in zip(systems, times)]
    true = [terms_of(system["equations"]) for system in systems]
    for noise in CHAOTIC_NOISE:
        random = np.random.default_rng(seed)
        problems = [
            (list(system["equations"]), time[:1000], random.normal(x, noise * np.sqrt(np.mean(x**2))))
            for system, time, x in zip(systems, times, clean)
        ]
        runs = [ours(*problem) for problem in problems]
        seconds = [run[1] for run in runs]
        peer = time_peer(peer_fits, problems)
        right = sum(terms_of(run[0]) == terms for run, terms in zip(runs, true))
        peer_right = sum(found == terms for found, terms in zip(peer.result, true))
        yield [noise, right, median(seconds), max(seconds), peer_right, peer.seconds / len(systems)]


def textbook(systems: list[Any], seed: int) -> Iterator[list[object]]:
    """One record of 512 samples with proportional noise. A model passes if its curve has R^2 > 0.9."""
    time = np.linspace(0, 10, 512)
    clean = [[curve(system["equations"], start, time) for start in system["starts"]] for system in systems]
    for noise in TEXTBOOK_NOISE:
        random = np.random.default_rng(seed)
        passed, seconds = np.zeros(2, int), []
        for system, curves in zip(systems, clean):
            found, taken = ours(
                list(system["equations"]), time, curves[0][None] * random.normal(1, noise, curves[0].shape)
            )
            passed += [
                np.sum((curve(found, x[0], time) - x) ** 2) < 0.1 * np.sum((x - x.mean(0)) ** 2)
                for x in curves
            ]
            seconds.append(taken)
        yield [noise, *passed, median(seconds), max(seconds)]


def main(seed: int) -> None:
    warnings.simplefilter("ignore")
    if folder := public_data("systems"):
        systems = json.loads((folder / "chaotic.json").read_text())
        header = ["noise", "exact terms", "median s", "slowest s", "PySINDy exact terms", "PySINDy mean s"]
        print_table(f"{len(systems)} chaotic systems", header, chaotic(systems, seed))
        systems = json.loads((folder / "textbook.json").read_text())
        header = ["noise", "same start", "unseen start", "median s", "slowest s"]
        print_table(f"{len(systems)} textbook systems", header, textbook(systems, seed))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
