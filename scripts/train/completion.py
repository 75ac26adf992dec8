"""Trains the prior of `sfd complete`, a perceptron that tells inside from outside by the evidence of one view.

cargo build --release --example evidence
python scripts/train/completion.py target/release/examples/evidence /usr/share/sweethome3d/furniture CACHE OUT

The furniture is Debian's package sweethome3d-furniture. CACHE keeps the described views.
"""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import Tensor, nn

from views import FRAME, Thing, furniture, look, primitive

PLACES = 1200
"""Of each view."""
SKIN = 0.004
"""Models have sheets of no thickness, and things do not: this share of the size is added to each side of furniture."""


def things(folder: Path, split: str, random: Generator) -> Iterator[Thing]:
    """Each once for every view of it. What is as large as a chair is seen most."""
    for thing in furniture(folder, split):
        yield from [thing] * (5 if 0.7 < thing.size < 2.8 else 2)
        yield from (primitive(random) for _ in range(2))


def describe(program: Path, folder: Path, split: str) -> NDArray[np.float16]:
    """Rows of whether a place is inside, and its evidence."""
    random, tables = np.random.default_rng(len(split)), []
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        for thing in things(folder, split, random):
            flaws = random.uniform(0, 1.5) * (random.random() < 0.8)
            view = look(thing, random, int(random.choice([200, 320, 320, 360])), flaws)
            normal = view.floor[:3] + flaws * random.normal(0, 0.008, 3)
            floor = [*normal, normal @ view.turn @ view.eye]
            given = ",".join(map(str, floor)) if random.random() < 0.75 else "none"
            points = view.points()
            child.stdin.write(
                f"{len(points)} {PLACES} {given} {' '.join(map(str, FRAME))}\n".encode() + points.tobytes()
            )
            child.stdin.flush()
            count, width, size = map(float, child.stdout.readline().split())
            rows = np.frombuffer(child.stdout.read(int(4 * count * width)), np.float32).reshape(-1, int(width))
            if len(rows):
                places = rows[:, :3] @ view.turn + view.eye
                skin = 0 if thing.name == "primitive" else SKIN * size
                inside = thing.is_enclosed(places) | (thing.distance(places) < skin)
                tables.append(np.c_[inside, rows[:, 3:]].astype(np.float16))
    return np.concatenate(tables)


def loss(network: nn.Module, rows: Tensor, noise: Tensor | float = 0) -> Tensor:
    rows = rows.float()
    return nn.functional.binary_cross_entropy_with_logits(network(rows[:, 1:] + noise)[:, 0], rows[:, 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["program", "furniture", "cache", "out"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=16_000)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    tables = []
    for split in ["validation", "train"]:
        stored = arguments.cache / f"{split}.npy"
        if not stored.exists():
            np.save(stored, describe(arguments.program, arguments.furniture, split))
        tables.append(torch.from_numpy(np.load(stored)))
    validation, train = tables

    torch.manual_seed(0)
    layers = nn.ModuleList([nn.Linear(train.shape[1] - 1, 96), nn.Linear(96, 64), nn.Linear(64, 48), nn.Linear(48, 1)])
    network = nn.Sequential(*(part for layer in layers for part in [nn.ReLU(), layer]))[1:]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=arguments.steps, pct_start=0.1)
    # What is the same all over a view would let the network know the view by heart, and so gets noise.
    is_global = train[:PLACES, 1:].float().std(0) < 1e-4
    noise = torch.randn(64, 1024, len(is_global)) * 0.15 * is_global
    for step in range(arguments.steps):
        optimizer.zero_grad()
        loss(network, train[torch.randint(len(train), [1024])], noise[step % len(noise)]).backward()
        optimizer.step()
        schedule.step()
        if (step + 1) % (arguments.steps // 4) == 0:
            with torch.no_grad():
                print(f"{step + 1}: train {loss(network, train[::40]):.4f}, validation {loss(network, validation):.4f}")
    save_file(layers.state_dict(), arguments.out)


if __name__ == "__main__":
    main()
