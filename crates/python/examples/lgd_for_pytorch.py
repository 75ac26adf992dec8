"""Feeds LGD to a PyTorch model: `python lgd_for_pytorch.py TRAIN TEST`, for two files whose last column is a label."""

import sys

import torch
from torch import Tensor, nn

import sfdnet


def load(path: str) -> tuple[Tensor, Tensor]:
    cloud = sfdnet.read(path)
    *_, label = cloud.fields.values()
    return torch.from_numpy(sfdnet.lgd(cloud)), torch.from_numpy(label).float()


def main(train: str, test: str) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten(0))
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    descriptor, label = load(train)
    loss = nn.BCEWithLogitsLoss(pos_weight=(1 / label.mean() - 1).sqrt())
    for _ in range(200):
        optimiser.zero_grad()
        loss(model(descriptor), label).backward()
        optimiser.step()

    descriptor, label = load(test)
    sharp = model.eval()(descriptor) > 0
    print(f"sharp F1 {200 * (sharp * label).sum() / (sharp.sum() + label.sum()):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
