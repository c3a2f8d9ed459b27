"""The LASSO path on stored dense designs, beside skglm, celer and scikit-learn, on one core.

Every solver is asked for a duality gap of GAP |y|^2, and the gap that it reaches is measured here.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from harness import PROGRAM, print_table, time_peer, time_process

GAP = 1e-6
STEPS = 100
#: Rows, columns, the correlation of neighbouring columns, true terms, and the last penalty over the first.
SHAPES = [
    (100, 1000, 0.5, 10, 1e-2),
    (500, 10_000, 0.6, 30, 1e-2),
    (1000, 20_000, 0.9, 50, 5e-2),
    (5000, 1000, 0.9, 50, 1e-3),
]

Solver = Callable[[np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]


def write_problem(file: Path, rows: int, columns: int, correlation: float, terms: int, depth: float) -> None:
    random = np.random.default_rng(rows)
    x = random.standard_normal((columns, rows))
    for j in range(1, columns):
        x[j] = correlation * x[j - 1] + np.sqrt(1 - correlation**2) * x[j]
    signal = random.standard_normal(terms) @ x[random.choice(columns, terms, replace=False)]
    y = signal + signal.std() / 5 * random.standard_normal(rows)
    with h5py.File(file, "w") as out:
        out.update(columns=x, y=y, penalties=abs(x @ y).max() * np.geomspace(1, depth, STEPS), gap=[GAP])


def read_problem(file: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    with h5py.File(file) as problem:
        return problem["columns"][:].T, problem["y"][:], problem["penalties"][:]


def worst_gap(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, path: np.ndarray) -> float:
    """`path` has a column for each penalty."""
    residuals = y[:, None] - x @ path
    dual = residuals * np.minimum(1, penalties / abs(x.T @ residuals).max(0))
    primal = 0.5 * (residuals**2).sum(0) + penalties * abs(path).sum(0)
    return float((primal - 0.5 * (y @ y - ((y[:, None] - dual) ** 2).sum(0))).max() / (y @ y))


def by_sklearn(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, gap: float) -> np.ndarray:
    from sklearn.linear_model import lasso_path

    return np.asarray(lasso_path(x, y, alphas=penalties / len(y), tol=gap, max_iter=100_000)[1])


def by_sklearn_lars(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, _: float) -> np.ndarray:
    from scipy.interpolate import interp1d
    from sklearn.linear_model import lars_path

    alphas = penalties / len(y)
    gram = "auto" if x.shape[0] > x.shape[1] else None
    knots, _, path = lars_path(x, y, Gram=gram, method="lasso", alpha_min=alphas[-1], max_iter=100_000)
    return np.asarray(interp1d(knots, path, fill_value="extrapolate")(alphas))


def by_celer(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, gap: float) -> np.ndarray:
    from celer import celer_path

    return np.asarray(celer_path(x, y, "lasso", alphas=penalties / len(y), tol=gap, prune=True)[1])


def by_skglm(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, gap: float) -> np.ndarray:
    from skglm import Lasso

    # It stops on the gradient, not the gap; this tolerance leads to a gap of about the size asked for.
    tolerance = 3 * gap * penalties[0] / len(y)
    return np.asarray(Lasso(fit_intercept=False, tol=tolerance).path(x, y, penalties / len(y))[1])


def run_peer(solver: Solver, file: Path) -> tuple[float, float]:
    """Seconds and gap, after a small solve that pays for imports and compilation."""
    warnings.simplefilter("ignore")
    x, y, penalties = read_problem(file)
    solver(np.asfortranarray(x[:, :200]), y, penalties[-2:], 1e-3)
    start = time.perf_counter()
    path = solver(x, y, penalties, GAP)
    return time.perf_counter() - start, worst_gap(x, y, penalties, path)


def run_ours(file: Path) -> tuple[float, float]:
    x, y, penalties = read_problem(file)
    seconds, *lines = time_process([PROGRAM.with_name("bench_lasso"), file]).result.splitlines()
    path = np.zeros((x.shape[1], STEPS))
    for step, column, value in map(str.split, lines):
        path[int(column), int(step)] = float(value)
    return float(seconds), worst_gap(x, y, penalties, path)


def main() -> None:
    subprocess.run(["cmake", "--build", PROGRAM.parent, "-t", "bench_lasso"], check=True, stdout=sys.stderr)
    peers = {"skglm": by_skglm, "celer": by_celer, "scikit-learn": by_sklearn, "its LARS": by_sklearn_lars}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            file = Path(folder, "problem.h5")
            write_problem(file, *shape)
            runs = [run_ours(file), *(time_peer(run_peer, solver, file).result for solver in peers.values())]
            cells = [f"{seconds:.3g} ({gap:.0e})" for seconds, gap in runs]
            rows.append([f"{shape[0]} x {shape[1]}", *cells, min(run[0] for run in runs[1:]) / runs[0][0]])
    print_table("LASSO path: seconds (largest gap)", ["design", "ensift", *peers, "times as fast"], rows)


if __name__ == "__main__":
    main()
