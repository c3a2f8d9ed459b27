"""Net 1's test accuracy on MNIST against evaluations and seconds. Draws docs/train-curves.svg."""

import gzip
import tempfile
import time
from pathlib import Path
from typing import TypeAlias

import h5py
import matplotlib.pyplot as plt
import numpy as np
import numpy.typing as npt
from harness import ROOT, print_table, public_data, run_ensift, time_peer
from train_peers import deck_layers, torch_network

CORES = 2
EVALUATIONS = 40_000_000
METHODS = {"layered": "layered (default)", "eki": "eki", "es": "evolution strategy"}

#: Rows of (evaluations, seconds, accuracy).
Curve: TypeAlias = npt.NDArray[np.float64]


def ensift_curve(folder: Path, method: str) -> Curve:
    settings = {
        "data.dir": folder,
        "ensemble.method": method,
        "history.test": "true",
        "stop.evaluations": EVALUATIONS,
        "stop.seconds": 3600,
    }
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch) / "result.h5"
        options = [f"--set={key}={value}" for key, value in settings.items()]
        run = run_ensift("train", ROOT / "input/mnist/net1.toml", "-o", result, *options, ranks=CORES).result
        with h5py.File(result) as file:
            history = file["history"]
            steps = history["test/step"][:].astype(int) - 1
            points = [
                history["evaluations"][:][steps],
                history["seconds"][:][steps],
                history["test/accuracy"][:],
            ]
    return np.vstack(
        [np.column_stack(points), [run["evaluations"], run["training_seconds"], run["test_accuracy"]]]
    )


def sgd_curve(folder: Path, epochs: int = 4) -> Curve:
    """Backpropagation, with momentum. A forward and backward pass of one sample counts as one evaluation."""
    import torch

    def read(part: str) -> tuple[torch.Tensor, torch.Tensor]:
        images, labels = (
            torch.tensor(
                np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header)
            )
            for name, header in [(f"{part}-images-idx3-ubyte.gz", 16), (f"{part}-labels-idx1-ubyte.gz", 8)]
        )
        return (images.reshape(-1, 1, 28, 28) - 33.3) / 78.6, labels.long()

    torch.set_num_threads(CORES)
    torch.manual_seed(0)
    (images, labels), (test_images, test_labels) = read("train"), read("t10k")
    network = torch_network(deck_layers("mnist/net1.toml"), (28, 28, 1)).to(memory_format=torch.channels_last)
    optimiser = torch.optim.SGD(network.parameters(), lr=0.02, momentum=0.9)
    batches = torch.cat([torch.randperm(len(labels)) for _ in range(epochs)]).split(64)
    points, seconds, last_scored = [], 0.0, 0
    for step, batch in enumerate(batches, 1):
        start = time.perf_counter()
        optimiser.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(network(images[batch]), labels[batch]))
        optimiser.step()
        seconds += time.perf_counter() - start
        if step > 1.25 * last_scored + 15 or step == len(batches):
            last_scored = step
            with torch.no_grad():
                answers = torch.cat([network(part).argmax(1) for part in test_images.split(250)])
            points.append([64 * step, seconds, (answers == test_labels).float().mean().item()])
    return np.array(points)


def draw(curves: dict[str, Curve]) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for column, (panel, label) in enumerate(zip(panels, ["evaluations", f"seconds on {CORES} cores"])):
        for name, curve in curves.items():
            panel.semilogx(curve[:, column], curve[:, 2], label=name)
        panel.set(xlabel=label, yscale="logit", ylim=(0.3, 0.992))
        panel.set_yticks([0.5, 0.8, 0.9, 0.95, 0.98, 0.99], ["50%", "80%", "90%", "95%", "98%", "99%"])
        panel.set_yticks([], minor=True)
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("test accuracy")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(ROOT / "docs/train-curves.svg", metadata={"Date": None})


def first_past(curve: Curve, accuracy: float) -> str:
    past = curve[curve[:, 2] >= accuracy]
    return f"{past[0, 0] / 1e6:.2g} M, {past[0, 1]:.1f} s" if len(past) else "not reached"


def main() -> None:
    if (folder := public_data("mnist")) is None:
        return
    curves = {name: ensift_curve(folder, method) for method, name in METHODS.items()}
    curves["SGD in PyTorch"] = time_peer(sgd_curve, folder, cores=CORES).result
    draw(curves)
    print_table(
        f"Net 1 on MNIST, {CORES} cores: evaluations and seconds to pass a test accuracy",
        ["method", "90%", "95%", "97.4%", "at the end"],
        [
            [name, *(first_past(curve, level) for level in (0.9, 0.95, 0.974))]
            + [f"{100 * curve[-1, 2]:.2f}% at {first_past(curve[-1:], 0)}"]
            for name, curve in curves.items()
        ],
    )


if __name__ == "__main__":
    main()
