"""Trains a small PyTorch model on LGD, and scores it as `sfd eval` would: `python lgd_for_pytorch.py PREPARED_SET`."""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

import sfdnet


def main(path: str) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten(0))
    optimiser, loss = torch.optim.Adam(model.parameters(), 0.02), nn.BCEWithLogitsLoss(pos_weight=torch.tensor(4))
    training = sfdnet.Dataset(path, "train", size=2000)
    batches = DataLoader(training, 2, shuffle=True, num_workers=2)  # type: ignore[arg-type, var-annotated]
    for _ in range(10):
        for batch in batches:
            optimiser.zero_grad()
            loss(model(batch["lgd"].flatten(0, 1)), batch["sharp"].flatten().float()).backward()
            optimiser.step()

    test = sfdnet.Dataset(path, "test")
    clouds = [test[index] for index in range(len(test))]
    lgd, truth = (torch.cat([torch.from_numpy(cloud[name]) for cloud in clouds]) for name in ("lgd", "sharp"))
    metrics = sfdnet.evaluate(model.eval()(lgd).sigmoid().detach().numpy(), truth.numpy())
    print(f"macro F1 {metrics.macro_f1:.1f}, sharp F1 {metrics.f1:.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
