"""Files of earlier versions still open. formats/N holds samples of format N, which are never rewritten."""

import shutil
from pathlib import Path

import h5py
import pytest

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture(params=sorted(folder.name for folder in FORMATS.iterdir()))
def version(request, tmp_path):
    shutil.copytree(FORMATS / request.param, tmp_path, dirs_exist_ok=True)
    return int(request.param)


def test_the_present_format_has_samples(ensift, root, tmp_path):
    assert ensift("label", root / "input/moons/label.toml", "-o", "new.h5").status == 0
    with h5py.File(tmp_path / "new.h5") as result:
        assert (FORMATS / str(result["ensift_format"][()])).is_dir()


def test_a_stored_network_predicts_as_it_did(ensift, version):
    found = ensift("predict", "network.h5", "decay.csv", "--json").json
    assert found["rmse"] == pytest.approx(0.022319, rel=1e-4)


def test_a_stored_discovery_is_refined(ensift, version):
    (term,) = ensift("refine", "discovery.h5", "--json").json["terms"]["x"]
    assert (term["term"], term["value"]) == ("x", pytest.approx(-0.5, rel=0.02))


def test_a_stored_checkpoint_is_resumed(ensift, version):
    run = ensift("calibrate", "fit.toml", "--resume", "-o", "fit.h5", "--json")
    assert "resuming" in run.stderr
    assert run.json["parameters"]["k"]["value"] == pytest.approx(0.5, rel=0.02)


def test_a_newer_format_is_refused(ensift, version, tmp_path):
    with h5py.File(tmp_path / "network.h5", "r+") as result:
        result["ensift_format"][()] = 1000
    assert "format 1000" in ensift("predict", "network.h5", "decay.csv").refusal
