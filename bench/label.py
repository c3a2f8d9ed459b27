"""`ensift label` beside scikit-learn's LabelSpreading, with the same known labels."""

import gzip
import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import FASHION_MNIST, ROOT, print_table, public_data, run_ensift, time_peer
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.semi_supervised import LabelSpreading

PEER_SETTINGS: dict[str, dict[str, object]] = {
    "defaults, kNN": {"kernel": "knn"},
    "tuned": {"kernel": "knn", "n_neighbors": 10, "alpha": 0.99, "max_iter": 100},
}


def spread_labels(path: Path, settings: str) -> np.ndarray:
    with h5py.File(path) as file:
        points, given = file["x"][:].astype(np.float32), file["label"][:]
    if settings == "tuned" and points.shape[1] > 64:
        points = PCA(50, random_state=0).fit_transform(points)
    return LabelSpreading(**PEER_SETTINGS[settings]).fit(points, given).transduction_


def read_images(folder: Path, parts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    def read(kind: str, header: int) -> np.ndarray:
        files = [gzip.open(folder / f"{part}-{kind}-ubyte.gz").read() for part in parts]
        return np.concatenate([np.frombuffer(data, np.uint8, offset=header) for data in files])

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8).astype(int)


def compare(name: str, points: np.ndarray, truth: np.ndarray, cores: int) -> list[list[object]]:
    """Five labels a class, drawn at random; accuracy is over the other rows."""
    rng = np.random.default_rng(0)
    given = np.full(len(truth), -1)
    for label in np.unique(truth):
        given[rng.choice(np.flatnonzero(truth == label), 5, replace=False)] = label
    hidden = given < 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "images.h5"
        with h5py.File(path, "w") as file:
            file.update({"x": points, "label": given})
        ours = run_ensift("label", path, "--column", "label", "--set", "data.missing=-1", ranks=cores)
        # Without the principal components, its search of 70,000 images is far slower.
        tried = ["tuned"] if len(truth) > 10_000 else list(PEER_SETTINGS)
        peers = {settings: time_peer(spread_labels, path, settings, cores=cores) for settings in tried}
    runs = [("ensift", ours, np.array(ours.result["labels"], int))]
    runs += [(f"LabelSpreading, {settings}", timing, timing.result) for settings, timing in peers.items()]
    confidence = 100 * float(np.mean(np.array(ours.result["confidence"])[hidden]))
    return [
        [name, len(truth), cores, tool, 100 * float(np.mean((labels == truth)[hidden]))]
        + [confidence if timing is ours else "", timing.seconds, timing.megabytes]
        for tool, timing, labels in runs
    ]


def votes(path: Path) -> None:
    rows = []
    for deck, draws in [("label.toml", 100), ("eki.toml", 20)]:
        runs = [
            run_ensift("label", ROOT / "input/votes" / deck, path, "--seed", seed) for seed in range(draws)
        ]
        accuracy = np.array([100 * run.result["accuracy"] for run in runs])
        seconds = float(np.median([run.seconds for run in runs]))
        rows.append([deck, draws, float(np.median(accuracy)), accuracy.min(), np.sum(accuracy > 86), seconds])
    print_table("Votes, 5 known", ["deck", "draws", "median %", "least %", "above 86%", "seconds"], rows)


def main() -> None:
    digits = load_digits()
    rows = compare("digits", digits.data, digits.target, 1)
    if mnist := public_data("mnist"):
        rows += compare("MNIST", *read_images(mnist, ["t10k"]), 1)
    rows += compare("Fashion-MNIST", *read_images(FASHION_MNIST, ["train", "t10k"]), 2)
    header = ["data", "rows", "cores", "tool", "right %", "mean confidence %", "seconds", "MB a process"]
    print_table("Ten classes, 5 labels each", header, rows)
    if path := public_data("votes/house-votes-84.data"):
        votes(path)


if __name__ == "__main__":
    main()
