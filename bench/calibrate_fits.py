"""How reliably, and in how many runs, `calibrate` finds the best fit: hard formulas, and Darcy flow."""

import subprocess
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import PROGRAM, ROOT, print_table, run_ensift
from scipy.linalg import solveh_banded
from scipy.optimize import least_squares

# A formula in x and b0, b1, ...; the true values; the range of x; the noise as a share of the outputs' size.
FORMULAS: dict[str, tuple[str, list[float], tuple[float, float], float]] = {
    "three decays": (
        "b0*exp(-b1*x) + b2*exp(-b3*x) + b4*exp(-b5*x)",
        [0.2, 0.8, 1, 2.5, 1.4, 6],
        (0, 1.5),
        1e-6,
    ),
    "difference of decays": (
        "b0 + b1*exp(-b3*x) - b2*exp(-b4*x)",
        [0.4, 2, 1.5, 0.012, 0.024],
        (0, 300),
        2e-3,
    ),
    "shifted Arrhenius": ("b0*exp(b1/(x + b2))", [2e-3, 7e3, 380], (50, 120), 1e-4),
    "shifted power": ("b0*(b1 + x)**(-1/b2)", [2000, 40, 0.9], (7, 13), 5e-5),
    "ratio of cubics": (
        "(b0 + b1*x + b2*x**2 + b3*x**3)/(1 + b4*x + b5*x**2 + b6*x**3)",
        [2, 0.3, 4e-3, 2e-5, 0.02, 8e-4, 1e-6],
        (0, 600),
        1e-4,
    ),
    "Richards curve": ("b0/(1 + exp(b1 - b2*x))**(1/b3)", [500, 6, 0.9, 1.5], (1, 15), 2e-2),
    "two peaks": (
        "b0*exp(-((x - b1)/b2)**2) + b3*exp(-((x - b4)/b5)**2)",
        [90, 100, 25, 70, 140, 20],
        (0, 250),
        5e-2,
    ),
    "saturation": ("b0*(1 - exp(-b1*x))", [300, 2e-4], (50, 800), 2e-3),
}
TRIALS = 8


def fit_formula(folder: Path, formula: str, x: np.ndarray, y: np.ndarray, start: np.ndarray) -> Any:
    np.savetxt(folder / "data.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    guesses = "".join(f"b{i} = {{ guess = {guess} }}\n" for i, guess in enumerate(start))
    deck = f'[data]\nfile = "data.csv"\nobserved = "y"\n[model]\nexpression = "{formula}"\n'
    (folder / "deck.toml").write_text(f"{deck}[parameters]\n{guesses}")
    try:
        return run_ensift("calibrate", folder / "deck.toml").result
    except RuntimeError:
        return None


def score_formula(folder: Path, name: str, factor: float) -> list[object]:
    """From starts up to `factor` off in each parameter, how often each solver gets the best fit."""
    formula, truth, span, share = FORMULAS[name]
    x, random = np.linspace(*span, 40), np.random.default_rng(0)

    def model(b: Any) -> np.ndarray:
        return np.asarray(eval(formula, {"exp": np.exp, "x": x} | {f"b{i}": v for i, v in enumerate(b)}))

    y = model(truth) + share * np.abs(model(truth)).mean() * random.standard_normal(x.size)

    def peer(start: Any, **options: Any) -> float:
        try:
            fit = least_squares(
                lambda b: model(b) - y,
                start,
                "cs",
                xtol=1e-15,
                ftol=1e-15,
                gtol=1e-15,
                max_nfev=5000,
                **options,
            )
        except ValueError:
            return np.inf
        return float(2 * fit.cost)

    # A tenth of a standard deviation adds this much.
    bar = peer(truth, x_scale=truth) * (1 + 0.01 / (x.size - len(truth)))
    found, runs = [], []
    for _ in range(TRIALS):
        start = truth * factor ** random.uniform(-1, 1, len(truth))
        ours = fit_formula(folder, formula, x, y, start)
        squares = (
            ((model([p["value"] for p in ours["parameters"].values()]) - y) ** 2).sum() if ours else np.inf
        )
        found.append(
            [squares < bar, peer(start, x_scale=1.0) < bar, peer(start, method="lm", x_scale="jac") < bar]
        )
        runs.append(ours["evaluations"] if ours else np.inf)
    return [name, factor, *np.sum(found, 0), float(np.median(runs))]


def formulas() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        rows = [score_formula(Path(folder), name, factor) for factor in (2, 10) for name in FORMULAS]
    header = ["formula", "start off by", "ensift", "SciPy trf", "SciPy lm", "ensift's median runs"]
    print_table(f"Best fits found, of {TRIALS} starts", header, rows)


def darcy(coefficients: np.ndarray) -> np.ndarray:
    """input/darcy/darcy.cpp without its start-up time, as the peer needs tens of thousands of runs."""
    n, k = 32, np.arange(32)
    modes = np.cos(np.pi * np.outer((k + 0.5) / n, k)) * np.where(k > 0, 2**0.5, 1)
    weights = 1 / (9 + np.pi**2 * (k[:, None] ** 2 + k**2))
    a = np.exp(modes @ (weights / np.linalg.norm(weights) * coefficients.reshape(n, n)) @ modes.T)
    resistance = np.pad(1 / a, 1)
    across, up = (
        2 / (resistance[1:-1, 1:] + resistance[1:-1, :-1]),
        2 / (resistance[1:, 1:-1] + resistance[:-1, 1:-1]),
    )
    bands = np.zeros((n + 1, n * n))
    bands[0] = (across[:, 1:] + across[:, :-1] + up[1:] + up[:-1]).ravel()
    bands[1], bands[n, :-n] = -np.pad(across[:, 1:-1], ((0, 0), (0, 1))).ravel(), -up[1:-1].ravel()
    return (
        np.asarray(solveh_banded(bands, np.full(n * n, 100 / n**2), lower=True))
        .reshape(n, n)[2::4, 2::4]
        .ravel()
    )


def esmda_misfit(residuals: Callable[[np.ndarray], np.ndarray], members: int, steps: int, seed: int) -> float:
    """Of the mean member, with the better of equal and of doubling weights."""
    from iterative_ensemble_smoother import ESMDA

    misfits = []
    for alpha in (np.ones(steps), 0.5 ** np.arange(steps)):
        ensemble = np.random.default_rng(seed).standard_normal((1024, members))
        smoother = ESMDA(np.ones(64), np.zeros(64), alpha=alpha * (1 / alpha).sum(), seed=seed + 100)
        for _ in range(steps):
            smoother.prepare_assimilation(Y=np.column_stack([residuals(member) for member in ensemble.T]))
            ensemble = smoother.assimilate_batch(X=ensemble)
        misfits.append(np.mean(residuals(ensemble.mean(1)) ** 2))
    return float(min(misfits))


def darcy_runs() -> None:
    measured = np.loadtxt(ROOT / "input/darcy/wells.csv", delimiter=",", skiprows=1)[:, 2]

    def residuals(coefficients: np.ndarray) -> np.ndarray:
        return np.asarray((darcy(coefficients) - measured) / 0.05)

    rows: list[list[object]] = []
    for seed in range(3):
        ours = run_ensift("calibrate", ROOT / "input/darcy/darcy.toml", "--seed", seed).result
        misfit = np.mean(residuals(np.array(ours["parameters"]["k"]["value"])) ** 2)
        assert abs(misfit - ours["misfit"]) < 1e-4, "the two simulators differ"
        rows.append([f"ensift, seed {seed}", ours["evaluations"], ours["misfit"]])
    for members, steps in [
        (50, 4),
        (50, 6),
        (75, 3),
        (75, 4),
        (100, 3),
        (100, 4),
        (150, 3),
        (100, 6),
        (150, 4),
        (200, 4),
    ]:
        median = float(np.median([esmda_misfit(residuals, members, steps, seed) for seed in range(3)]))
        rows.append([f"ES-MDA, {members} members x {steps}, median of 3 seeds", members * steps, median])
    print_table("Darcy flow: a misfit of 1 is the noise level", ["solver", "runs", "misfit"], rows)


if __name__ == "__main__":
    subprocess.run(
        ["cmake", "--build", PROGRAM.parent, "-t", "ensift-darcy"], check=True, capture_output=True
    )
    formulas()
    darcy_runs()
