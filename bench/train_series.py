"""One-step forecasts of `ensift train` beside the same recurrent networks trained by Adam in PyTorch."""

import copy
import json
import statistics

import numpy as np
import numpy.typing as npt
import pandas as pd
from harness import print_table, public_data, run_ensift, time_peer
from train_peers import torch_network

WINDOW = 24
SEEDS = range(3)
SERIES = {
    "Melbourne": ("series/melbmin.dat", "column1"),
    "sunspots": ("series/monthly-sunspots.csv", "Sunspots"),
}


def adam_rmse(values: npt.NDArray[np.float64], layers: list[str], seed: int) -> float:
    """With ensift's split, scaling, windows and targets; keeps the epoch that validates best."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    test_start = len(values) - round(0.2 * len(values))
    validation_start = test_start - round(0.15 * test_start)
    mean, scale = values[:validation_start].mean(), values[:validation_start].std()
    windows = torch.tensor((values - mean) / scale, dtype=torch.float32).unfold(0, WINDOW + 1, 1)[..., None]
    training, validation, test = windows.tensor_split([validation_start - WINDOW, test_start - WINDOW])
    network = torch_network(layers, (WINDOW, 1, 1))
    change = float(np.sqrt(np.mean(np.diff(values[:validation_start]) ** 2)) / scale)

    def loss(samples: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(
            samples[:, -2] + change * network(samples[:, :-1]), samples[:, -1]
        )

    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    best_loss, best_epoch, best_weights = float("inf"), 0, None
    for epoch in range(200):
        for batch in training[torch.randperm(len(training))].split(64):
            optimiser.zero_grad()
            torch.autograd.backward(loss(batch))
            optimiser.step()
        if (now := loss(validation).item()) < best_loss:
            best_loss, best_epoch, best_weights = now, epoch, copy.deepcopy(network.state_dict())
        if epoch > best_epoch + 15:
            break
    network.load_state_dict(best_weights)
    return float(scale * loss(test).sqrt().item())


def main() -> None:
    rows = []
    for name, (file, column) in SERIES.items():
        if (path := public_data(file)) is None:
            continue
        values = (
            pd.read_csv(path)[column] if path.suffix == ".csv" else pd.Series(np.loadtxt(path))
        ).to_numpy()
        for cell in ("elman 16", "gru 16"):
            layers = [cell, "dense 1"]
            options = [path, "--series", column, "--set", f"model.layers={json.dumps(layers)}"]
            ours = [run_ensift("train", *options, "--seed", seed) for seed in SEEDS]
            adam = [time_peer(adam_rmse, values, layers, seed) for seed in SEEDS]
            errors = [run.result["test_rmse"] for run in ours]
            reference = statistics.median(run.result for run in adam)
            rows.append(
                [
                    name,
                    cell,
                    f"{ours[0].result['persistence_rmse'][0]:.4g}",
                    f"{min(errors):.4g} to {max(errors):.4g}",
                    f"{reference:.4g}",
                    f"{100 * (max(errors) / reference - 1):+.1f}%",
                    statistics.median(run.seconds for run in ours),
                    statistics.median(run.seconds for run in adam),
                ]
            )
    print_table(
        f"Test RMSE one step ahead, {len(SEEDS)} seeds, one core",
        ["series", "network", "last value", "ensift", "Adam, median", "worst seed", "seconds", "Adam's"],
        rows,
    )


if __name__ == "__main__":
    main()
