"""The share of roof ridges that `sfd curves` traces in simulated airborne scans: roof_ridges.py SFD PREPARED_SET"""

import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

Floats = NDArray[np.float64]

# In metres: between marks, to a traced crease, to the roof on either side, and to a tree that touches.
STEP, TOLERANCE, SIDE, TOUCH = 0.1, 0.5, 1.5, 2.0


def marks(start: Floats, end: Floats) -> Floats:
    return np.linspace(start, end, int(np.linalg.norm(end - start) / STEP) + 1, endpoint=False)


def ridges(segments: Floats, surface: Floats) -> Floats:
    """Marks on the level creases from which the surface falls on both sides, by 10° to 60°."""
    plan, found = cKDTree(surface[:, :2]), [np.zeros((0, 3))]
    for start, end in segments:
        x, y, rise = (end - start) / np.linalg.norm(end - start)
        own = marks(start, end)
        beside = [surface[plan.query(own[:, :2] + side * np.array([-y, x]))[1], 2] for side in (-SIDE, SIDE)]
        falls = np.degrees(np.arctan(np.median(own[:, 2] - beside, axis=1) / SIDE))
        if abs(rise) < 0.05 and ((10 < falls) & (falls < 60)).all():
            found.append(own)
    return np.concatenate(found)


def main(sfd: str, folder: Path) -> None:
    traced, touched = [], []
    for cloud in sorted(folder.glob("noise_none/*.npy")):
        points, clutter = np.load(cloud)[:, :3], np.load(cloud.parent / "resolution" / cloud.name)[:, 3] > 0
        segments = json.loads((folder / "creases" / f"{cloud.stem}.json").read_text())["segments"]
        truth = ridges(np.reshape(segments, (-1, 2, 3)), points[~clutter])
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "curves.json")
            subprocess.run([sfd, "curves", cloud, "--out", out, "--quiet"], check=True, stdout=subprocess.DEVNULL)
            lines = [np.array(own["points"]) for own in json.loads(out.read_text())["curves"] if not own["boundary"]]
        found = np.concatenate([np.zeros((0, 3)), *(marks(*ends) for line in lines for ends in pairwise(line))])
        traced += list(cKDTree(found).query(truth)[0] < TOLERANCE)
        touched += list(cKDTree(points[clutter]).query(truth)[0] < TOUCH)
    for name, flags in ("all", np.array(traced)), ("beside trees", np.array(traced)[touched]):
        print(f"{name}: {100 * flags.mean():.1f}% of {STEP * len(flags):.0f} m")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
