"""The examples in input/, the named methods, and the result file."""

import h5py
import numpy as np
import pytest
from records import LORENZ, ROSSLER, assert_equations, formula, simulate, with_noise, write_csv

EXAMPLES = {
    "lorenz": LORENZ,
    "rossler": ROSSLER,
    "hyperchaotic": {"x": "-y - z", "y": "x + 0.25*y + w", "z": "3 + x*z", "w": "-0.5*z + 0.05*w"},
    "lorenz-yz": {"x": "10*(y*z - x)", "y": "x*(28 - z)", "z": "x*y - 2.667*z"},
    "lorenz-quadratic": {"x": "10*(y*z - x)", "y": "x*(28 - z)", "z": "x^2*y^2 - 2.667*z"},
    "plankton": {
        "N": "-N*P/(0.3 + N) + 0.5*P + 0.06*D",
        "P": "N*P/(0.3 + N) - 0.55*P",
        "D": "0.05*P - 0.06*D",
    },
}


def lorenz_rates(x, y, z):
    return {"x_t": 10 * (y - x), "y_t": x * (28 - z) - y, "z_t": x * y - 8 / 3 * z}


@pytest.mark.parametrize("name", EXAMPLES)
def test_clean_example(ensift, root, name):
    result = ensift("discover", root / "input" / name / "discover.toml", "--json").json
    assert_equations(result["equations"], EXAMPLES[name], 1e-4)
    assert result["warnings"] == []
    assert [c["formula"] for c in result["conserved"]] == (["D + N + P"] if name == "plankton" else [])


@pytest.mark.parametrize("name", ["lorenz", "rossler", "hyperchaotic"])
def test_noisy_example(ensift, root, name):
    result = ensift("discover", root / "input" / name / "noisy.csv", "--json").json
    assert_equations(result["equations"], EXAMPLES[name], 0.05)
    assert list(result["noise"].values()) == pytest.approx([0.1] * len(EXAMPLES[name]), rel=0.1)


@pytest.mark.parametrize("name", ["lorenz", "rossler"])
@pytest.mark.parametrize("method", ["dual-lasso", "stridge"])
def test_named_methods_agree_on_any_ranks(ensift, root, name, method):
    command = ("discover", root / "input" / name / "clean.csv", "--method", method, "--degree", 4, "--json")
    first, *others = (ensift(*command, ranks=ranks).json["equations"] for ranks in (1, 2, 3))
    assert_equations(first, EXAMPLES[name], 1e-4)
    for other in others:
        assert_equations(other, first, 1e-8)


@pytest.mark.parametrize("name", ["lorenz/noisy.csv", "plankton/clean.csv"])
def test_default_method_agrees_on_any_ranks(ensift, root, name):
    alone, split = (ensift("discover", root / "input" / name, "--json", ranks=n).json for n in (1, 3))
    assert_equations(split["equations"], alone["equations"], 1e-8)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("lorenz-yz", "legendre"),
        ("lorenz-quadratic", "legendre"),
        ("lorenz-quadratic", "chebyshev"),
        ("lorenz", "hermite"),
    ],
)
def test_adaptive_library(ensift, root, name, family):
    options = ("--method", "adaptive", "--set", f"adaptive.family={family}", "--json")
    result = ensift("discover", root / "input" / name / "clean.csv", *options, ranks=2).json
    assert_equations(result["equations"], EXAMPLES[name], 1e-4)


def test_adaptive_fourier_family(ensift, tmp_path):
    true = {"a": "w", "w": "-3*sin(a) + 0.5*cos(2*a) - 0.1*w"}
    data = write_csv(tmp_path / "swing.csv", simulate(true, (0, 4), np.linspace(0, 20, 1000)))
    result = ensift(
        "discover", data, "--method", "adaptive", "--set", "adaptive.families.a=fourier", "--json"
    )
    assert_equations(result.json["equations"], true, 1e-5)


@pytest.mark.parametrize("method", ["auto", "dual-lasso", "stridge"])
def test_measured_rates_in_hdf5_and_in_no_order(ensift, tmp_path, method):
    x, y, z = np.random.default_rng(0).uniform(-10, 10, (3, 500))
    columns = {"x": x, "y": y, "z": z} | lorenz_rates(x, y, z)
    with h5py.File(tmp_path / "rates.h5", "w") as file:
        file.update(columns)
    assert_equations(
        ensift("discover", "rates.h5", "--method", method, "--json").json["equations"], LORENZ, 1e-10
    )


def test_measured_rates_beside_noisy_states(ensift, tmp_path):
    columns = simulate(LORENZ, (-8, 8, 27), 0.005 * np.arange(3000))
    columns |= lorenz_rates(columns["x"], columns["y"], columns["z"])
    data = write_csv(tmp_path / "rates.csv", with_noise(columns, 0.2))
    assert_equations(ensift("discover", data, "--json").json["equations"], LORENZ, 0.05)


def test_result_file(ensift, root, tmp_path):
    printed = ensift("discover", root / "input/plankton/discover.toml", "--seed", 7, "--json", ranks=2).json
    with h5py.File(tmp_path / printed["result"]) as result:
        assert (
            dict(zip(result["model/states"].asstr(), result["model/equations"].asstr()))
            == printed["equations"]
        )
        assert list(result["model/constants/value"]) == pytest.approx([0.3, 0.3])
        assert len(result["model/terms/weight"]) == 7
        assert min(result["history/residual_share"]) < 1e-6
        assert result["records/samples"].shape == (603, 4)
        assert list(result["records/segments/end"]) == [201, 402, 603]


def test_measured_pendulum(ensift, public_data):
    result = ensift("discover", public_data / "dynamics/pendulum_single.csv", "--json").json
    gravity = formula(result["equations"]["omega"]).coeff(formula("sin(theta)"))
    assert float(gravity) == pytest.approx(64.219, rel=0.01)


@pytest.mark.parametrize("ranks", [1, 3])
def test_bad_input_is_refused_once(ensift, tmp_path, ranks):
    assert "absent.csv" in ensift("discover", "absent.csv", ranks=ranks).refusal
    rows = [f"{k},{k * k}" for k in range(30)]
    rows[11] = "11,oops"
    (tmp_path / "cell.csv").write_text("\n".join(["t,x", *rows]))
    message = ensift("discover", "cell.csv", ranks=ranks).refusal
    assert all(part in message for part in ("cell.csv", "13", "oops"))
    (tmp_path / "deck.toml").write_text('[data]\nfile = "cell.csv"\n[discover]\ndegre = 3\n')
    message = ensift("discover", "deck.toml", ranks=ranks).refusal
    assert "deck.toml:4" in message
    assert "discover.degree" in message
