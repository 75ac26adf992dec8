"""How well LGD, FPFH and surface variation each tell sharp points from plain ones, under one small classifier.

    sfd prepare abc --obj OBJ --feat FEAT --split SPLIT --sampling surface --out data/abc-surface
    python scripts/features/classify.py data/abc-surface

For each noise level and descriptor, a perceptron with two hidden layers of 32 is trained on `--train` training parts.
Its threshold is the best on the validation parts. The figures are the sharp class's F1, and in brackets its average
precision, on the parts of `--split`. Whole clouds are described, and 2,000 random points of each are classified.
"""

import tempfile
from pathlib import Path

import numpy as np
import torch
from common import Array, Sfd, ids, parts_parser, print_table, save, spacing
from scipy.spatial import KDTree

POINTS = 2000
SIZES = (20, 40, 80)
"""Of the neighbourhoods for surface variation: LGD's own."""

Table = dict[str, Array]


def variation(patches: Array) -> Array:
    centred = patches - patches.mean(1, keepdims=True)
    values = np.linalg.eigvalsh(centred.transpose(0, 2, 1) @ centred).clip(min=0)
    return np.asarray(values[:, 0] / values.sum(1))


def describe(sfd: Sfd, path: Path) -> Table:
    """The labels and each descriptor, for some rows of one cloud."""
    cloud = np.load(path).astype(np.float64)
    points, rows = cloud[:, :3], np.random.default_rng(0).permutation(len(cloud))[:POINTS]
    patches = points[KDTree(points).query(points[rows], max(SIZES))[1]]
    with tempfile.TemporaryDirectory() as work:
        source, out = save(Path(work, "in.npy"), points), Path(work, "out.npy")

        def run(command: str, *options: str | float) -> np.ndarray:
            sfd.attempt(command, source, "--out", out, *options)
            return np.asarray(np.load(out)[rows])

        lgd, gap = run("lgd"), spacing(points)
        return {
            "label": cloud[rows, -1],
            "LGD": np.c_[lgd["w0"], lgd["w1"], lgd["w2"]],
            "FPFH": run("describe"),
            "FPFH, smaller radii": run("describe", "--radius", 2.5 * gap, "--normal-radius", 2 * gap),
            "surface variation": np.stack([variation(patches[:, :size]) for size in SIZES], axis=1),
        }


def describe_all(sfd: Sfd, level: Path, names: list[str]) -> Table:
    tables = [describe(sfd, level / f"{name}.npy") for name in names]
    return {key: np.concatenate([table[key] for table in tables]) for key in tables[0]}


def train(inputs: Array, labels: Array, others: list[Array], seed: int) -> list[Array]:
    """The scores of `others`. Every descriptor is skewed, so each goes in as its standardised square root."""
    roots = [torch.tensor(np.sqrt(abs(rows)) * np.sign(rows), dtype=torch.float32) for rows in [inputs, *others]]
    known, *unknown = ((rows - roots[0].mean(0)) / (roots[0].std(0) + 1e-6) for rows in roots)
    truth, steps, nn = torch.tensor(labels, dtype=torch.float32), 2000, torch.nn
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Linear(known.shape[1], 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for batch in torch.randint(len(known), (steps, 512)):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.binary_cross_entropy_with_logits(model(known[batch])[:, 0], truth[batch]))
        optimiser.step()
        schedule.step()
    return [model(rows)[:, 0].detach().numpy() for rows in unknown]


def f1(predicted: np.ndarray, labels: Array) -> float:
    return float(200 * labels[predicted].sum() / (predicted.sum() + labels.sum()))


def average_precision(scores: Array, labels: Array) -> float:
    ranked = labels[np.argsort(-scores)]
    return float(100 * (ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked == 1].mean())


def main() -> None:
    parser = parts_parser(__doc__)
    parser.add_argument("--train", type=int, default=60)
    arguments = parser.parse_args()
    levels = [f"noise_{level}" for level in ("none", "small", "medium", "large")]
    splits = [("train", arguments.train), ("val", None), (arguments.split, arguments.count)]
    cells: dict[str, list[str]] = {}
    for level in levels:
        known, val, test = (
            describe_all(arguments.sfd, arguments.data / level, ids(arguments.data, split)[:count])
            for split, count in splits
        )
        labels = test.pop("label")
        for name in test:
            val_scores, scores = train(known[name], known["label"], [val[name], test[name]], arguments.seed)
            threshold = max(np.linspace(-4, 2, 61), key=lambda threshold: f1(val_scores > threshold, val["label"]))
            cell = f"{f1(scores > threshold, labels):.1f} ({average_precision(scores, labels):.1f})"
            cells.setdefault(name, []).append(cell)
        cells.setdefault("always sharp", []).append(f"{f1(labels >= 0, labels):.1f} ({100 * labels.mean():.1f})")
    print_table(["descriptor", *levels], [[name, *row] for name, row in cells.items()])


if __name__ == "__main__":
    main()
