"""The `invariant` LGD of docs/method.md, in NumPy and float64."""

import numpy as np
from scipy.spatial import cKDTree


def lgd(points: np.ndarray, scales: tuple[int, ...] = (20, 40, 80)) -> np.ndarray:
    points = points - points.mean(0)
    _, nearest = cKDTree(points).query(points, max(scales))
    columns = []
    for k in scales:
        patch = points[nearest[:, :k]]
        patch = patch - patch.mean(1, keepdims=True)
        normals = np.linalg.eigh(patch.transpose(0, 2, 1) @ patch)[1][:, :, 0]
        theirs, own = normals[nearest[:, :k]], normals[:, None]
        delta = np.where((theirs * own).sum(-1, keepdims=True) < 0, -theirs, theirs) - own
        weight = (delta**2).sum(-1, keepdims=True) + 1e-8
        moment = (delta * weight).transpose(0, 2, 1) @ delta / (weight.sum(1)[:, None] + 1e-8)
        mu = np.linalg.eigvalsh(moment).clip(min=0)
        columns.append((mu[:, 0] + mu[:, 1]) / (mu.sum(1) + 1e-6))
    return np.stack(columns, 1)
