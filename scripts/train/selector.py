"""Trains the selector, which chooses SFD-Local's scale and where it looks. all.sh gives its arguments."""

import argparse
import pickle
import zlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from cells import Cells, labelled
from network import Selector
from truth import clouds

CLOUDS_A_STEP = 3


def examples(program: Path, source: Path, split: str, cache: Path) -> list[Cells]:
    stored = cache / f"{source.name}-{split}.pickle"
    if not stored.exists():
        random = np.random.default_rng(zlib.crc32(stored.name.encode()))
        stored.write_bytes(pickle.dumps([labelled(program, cloud) for cloud in clouds(source, split, random)]))
    return pickle.loads(stored.read_bytes())


def loss(said: Tensor, cells: Cells) -> Tensor:
    targets = torch.from_numpy(cells.targets)
    doublings = smooth_l1_loss(said[:, :1], targets[:, :1], reduction="none", beta=0.3)
    chances = binary_cross_entropy_with_logits(said[:, 1:3], targets[:, 1:3], reduction="none")
    noise = smooth_l1_loss(said[:, 3:], targets[:, 3:], reduction="none", beta=0.1)
    return (torch.cat([doublings, chances, noise], 1) * torch.from_numpy(cells.weights)).sum() / 100


def train(selector: Selector, sources: list[list[Cells]], shares: list[float], steps: int, rate: float) -> None:
    random = np.random.default_rng(0)
    matrices = [own.weight for name, own in selector.linears().items() if name != "head.second"]
    others = [value for value in selector.parameters() if not any(value is matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others, rate),
    ]
    for step in range(steps):
        for source in random.choice(len(sources), CLOUDS_A_STEP, p=np.divide(shares, sum(shares))):
            cells = sources[source][random.integers(len(sources[source]))]
            loss(selector(cells), cells).backward()
        torch.nn.utils.clip_grad_norm_(selector.parameters(), 5.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1 - step / steps)
            optimizer.step()
            optimizer.zero_grad()


@torch.no_grad()
def report(selector: Selector, name: str, validation: list[Cells]) -> None:
    said = torch.cat([selector(cells) for cells in validation]).numpy()
    targets, counts = (np.concatenate([getattr(own, part) for own in validation]) for part in ("targets", "weights"))

    def percent(flags: np.ndarray, among: np.ndarray) -> str:
        return f"{100 * flags[among].mean():6.1f}" if among.any() else "     -"

    (doublings, clutter, feature, noise), (scaled, worked, surface, _) = targets.T, counts.T > 0
    is_coarsened, is_dropped, is_seen = said[:, 0] > 0.5, said[:, 1] > 0, said[:, 2] > -2.5
    print(
        f"{name:12} too coarse {percent(is_coarsened, scaled & (doublings < 0.2))}",
        f"too fine {percent(~is_coarsened, scaled & (doublings > 0.8))}",
        f"clutter kept {percent(~is_dropped, worked & (clutter > 0.9))}",
        f"features dropped {percent(is_dropped, surface & (feature > 0))}",
        f"missed {percent(~is_seen, surface & (feature > 0))}",
        f"plain seen {percent(is_seen, surface & (feature == 0))}",
        f"noise off by {abs(said[:, 3] - noise)[surface].mean():.3f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", metavar="SET=SHARE", help="a prepared set, and how often it is drawn")
    parser.add_argument("--cells", type=Path, required=True, help="the built `cells` example")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the described clouds")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, default=6e-3)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    shares = {Path(path): float(share) for path, share in (source.rsplit("=", 1) for source in arguments.sources)}
    sources = [examples(arguments.cells, path, "train", arguments.cache) for path in shares]

    torch.manual_seed(0)
    torch.set_num_threads(1)
    sample = torch.cat([torch.from_numpy(cells.statistics[::50]) for source in sources for cells in source]).float()
    selector = Selector(sample.mean(0), sample.std(0))
    if arguments.start:
        selector.load(arguments.start)
    train(selector, sources, list(shares.values()), arguments.steps, arguments.rate)
    selector.save(arguments.out)
    for path in shares:
        report(selector, path.name, examples(arguments.cells, path, "val", arguments.cache))


if __name__ == "__main__":
    main()
