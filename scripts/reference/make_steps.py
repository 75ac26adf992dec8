"""Trains SFD-Net on coordinates alone for a few steps, without dropout, for crates/train/tests/pytorch.rs to repeat.

start.pth   the first weights, made as the paper makes them
steps.json  the `batches` as rows of `x y z label`, their `losses`, and the fifth one's `scores` in inference, just after its step
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from make_case import box_chunk
from sfdnet_torch import SfdNet, loss

# Later, the scores of two PyTorch runs differ by a half if their first weights differed by a millionth.
SCORED = 5


def drawn(data: Path, count: int, rng: np.random.Generator) -> np.ndarray:
    """Chunks of a prepared set's training clouds, [count,500,4]."""
    ids = json.loads((data / "train_test_split/shuffled_train_file_list.json").read_text())
    chunks = []
    for name in rng.choice(ids, count):
        rows = np.load(data / f"noise_none/{name}.npy")[:, [0, 1, 2, -1]]
        rows[:, :3] -= rows[:, :3].mean(0)
        rows[:, :3] /= np.linalg.norm(rows[:, :3], axis=1).max()
        chunks.append(rng.choice(rows, 500))
    return np.stack(chunks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="a folder")
    parser.add_argument("--data", type=Path, help="a prepared set, for batches of 16; otherwise one chunk of a box")
    parser.add_argument("--steps", type=int, default=SCORED, help="at least %(default)s")
    arguments = parser.parse_args()
    rng, steps = np.random.default_rng(0), range(arguments.steps)
    box = box_chunk(rng)[None, :, [0, 1, 2, 6]]
    batches = torch.tensor(np.stack([drawn(arguments.data, 16, rng) if arguments.data else box for _ in steps]))

    torch.manual_seed(0)
    net = SfdNet(channels=3, dropout=False)
    for module in net.modules():
        if isinstance(module, torch.nn.Conv2d | torch.nn.Linear) and module.bias is not None:
            torch.nn.init.xavier_normal_(module.weight)
            torch.nn.init.zeros_(module.bias)
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.save({"model_state_dict": net.state_dict()}, arguments.out / "start.pth")

    optimizer, losses = torch.optim.Adam(net.parameters(), 1e-3, weight_decay=1e-4), []
    for batch in batches:
        optimizer.zero_grad()
        value = loss(net(batch[..., :3]), batch[..., 3])
        value.backward()
        optimizer.step()
        losses.append(value.item())
        if len(losses) == SCORED:
            with torch.no_grad():
                scores = net.eval()(batch[..., :3]).softmax(-1)[..., 1].flatten()
            net.train()
    record = {"batches": batches.tolist(), "losses": losses, "scores": scores.tolist()}
    (arguments.out / "steps.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main()
