"""Simulated records for the tests of `discover`, and the comparison of equations."""

import re

import numpy as np
import sympy
from scipy.integrate import solve_ivp

OSCILLATOR = {"x": "-0.1*x + 2*y", "y": "-2*x - 0.1*y"}
LORENZ = {"x": "10*(y - x)", "y": "x*(28 - z) - y", "z": "x*y - 8/3*z"}
ROSSLER = {"x": "-y - z", "y": "x + 0.2*y", "z": "0.2 + z*(x - 5.7)"}


def formula(text):
    # Single capitals are names here, not SymPy's own N, S, I or E.
    return sympy.sympify(text, locals={name: sympy.Symbol(name) for name in "CEINOQS"})


def simulate(equations, start, time, inputs=None):
    """Columns by name: t, the states, and `inputs`, which are functions of time."""
    inputs = inputs or {}
    names = [sympy.Symbol(name) for name in ("t", *equations, *inputs)]
    rates = sympy.lambdify(names, [formula(text) for text in equations.values()], "math")
    run = solve_ivp(
        lambda t, state: rates(t, *state, *(f(t) for f in inputs.values())),
        (time[0], time[-1]),
        start,
        "DOP853",
        time,
        rtol=1e-11,
        atol=1e-12,
    )
    return {"t": time} | dict(zip(equations, run.y)) | {name: f(time) for name, f in inputs.items()}


def oscillator(start=(2, 0), rows=1001):
    return simulate(OSCILLATOR, start, 0.01 * np.arange(rows))


def lorenz():
    return simulate(LORENZ, (-8, 8, 27), 0.002 * np.arange(5001))


def with_noise(columns, level, seed=0):
    random = np.random.default_rng(seed)
    return {
        name: values if name in ("t", "trajectory") else values + level * random.standard_normal(len(values))
        for name, values in columns.items()
    }


def joined(records):
    numbers = np.concatenate([np.full(len(record["t"]), k) for k, record in enumerate(records)])
    return {"trajectory": numbers} | {name: np.concatenate([r[name] for r in records]) for name in records[0]}


def write_csv(path, columns):
    np.savetxt(
        path, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments=""
    )
    return path


def terms(text):
    """The numbers in each term, its coefficient first, by the term's text with `#` in their place."""
    decimal = r"\d+\.\d*(?:e-?\d+)?"
    found = {}
    for term in sympy.Add.make_args(formula(text)):
        parts = sympy.Add.make_args(sympy.expand(term)) if term.is_polynomial() else [term]
        for weight, shape in (part.as_coeff_Mul() for part in parts if part != 0):
            found[re.sub(decimal, "#", str(shape))] = [
                float(weight),
                *map(float, re.findall(decimal, str(shape))),
            ]
    return found


def assert_equations(found, true, tolerance):
    """Exactly the true terms, with every number within the relative `tolerance`."""
    assert found.keys() == true.keys()
    for state, text in true.items():
        got, wanted = terms(found[state]), terms(text)
        assert got.keys() == wanted.keys(), f"{state}' = {found[state]}"
        for term, numbers in wanted.items():
            np.testing.assert_allclose(
                got[term], numbers, rtol=tolerance, err_msg=f"{state}' = {found[state]}"
            )
