"""Compares a cloud's results in tiles with those in memory: `seams.py SFD CLOUD.laz MEMORY`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import laspy
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

# In metres: under a spacing of `town.py`'s survey.
NEAR, STEP = 0.2, 0.1


def samples(curves: list[Any]) -> NDArray[np.float64]:
    lines = [np.array(curve["points"] + curve["points"][: curve["closed"]]) for curve in curves]
    along = [np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()] for line in lines]
    spaced = [[np.interp(np.arange(0, far[-1], STEP), far, axis) for axis in line.T] for line, far in zip(lines, along)]
    return np.concatenate(spaced, axis=1).T


def f_score(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    recall, precision = ((cKDTree(other).query(own)[0] < NEAR).mean() for own, other in [(a, b), (b, a)])
    return float(200 * recall * precision / (recall + precision))


def compare_shapes(whole: Any, tiled: Any) -> None:
    for name, kinds in ("curves", [False, True]), ("creases", [False]):
        sides = [[curve for curve in side["curves"] if curve["boundary"] in kinds] for side in (whole, tiled)]
        places = [samples(side) for side in sides]
        counts, lengths = [len(side) for side in sides], [round(STEP * len(side)) for side in places]
        print(f"{name}: F {f_score(*places):.2f}, counts {counts}, lengths {lengths}")
    # A roof's plane is steep, has more points than a tree, and is known by its outline's centre and its area.
    roofs = [
        np.array(
            [
                [*(np.min(face["outline"][0], 0) + np.max(face["outline"][0], 0)) / 2, face["area"]]
                for face in side["faces"]
                if face.get("outline") and face["count"] > 200 and 0.5 < abs(face["normal"][2]) < 0.95
            ]
        )
        for side in (whole, tiled)
    ]
    matches = cKDTree(roofs[1][:, :3]).query_ball_point(roofs[0][:, :3], 1)
    twice, lost = sum(len(own) > 1 for own in matches), sum(not own for own in matches)
    cut = sum(roofs[1][own, 3].max() < 0.85 * roof[3] for roof, own in zip(roofs[0], matches) if own)
    print(f"roof planes: {len(roofs[0])} and {len(roofs[1])}; {lost} lost, {cut} cut, {twice} listed twice")
    print("faces:", [len(side["faces"]) for side in (whole, tiled)])


def main() -> None:
    sfd, cloud, memory = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:

        def run(command: str, name: str, budget: str) -> Path:
            out = Path(folder, budget + name)
            subprocess.run([sfd, command, cloud, "-o", out, "--memory", budget], check=True, capture_output=True)
            return out

        a, b = (np.array(laspy.read(run("detect", ".las", budget))["sharp"]) == 1 for budget in ("1T", memory))
        print(f"sharp points: IoU {(a & b).sum() / (a | b).sum():.4f}")
        compare_shapes(*(json.loads(run("faces", ".json", budget).read_text()) for budget in ("1T", memory)))


if __name__ == "__main__":
    main()
