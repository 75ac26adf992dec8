"""Face IoU and processor time of `sfd faces` and of CGAL's Efficient RANSAC, on a set from `sfd prepare step`.

CGAL gets the best of a grid of settings for each noise level, chosen on a few validation parts. It needs g++ and
Debian's libcgal-dev.
"""

import argparse
import itertools
import json
import resource
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

Labels = NDArray[np.int32]
Method = Callable[[NDArray[np.float64]], Labels]

# The greatest distance and the greatest gap in spacings, the least cosine between normals, and the fewest points.
SETTINGS = list(itertools.product((0.1, 0.3, 0.8), (2.0,), (0.8, 0.95), (40,)))


def iou(found: Labels, truth: Labels) -> float:
    """The mean over the true faces of 50 points or more, matched one to one."""
    shared = np.zeros((truth.max() + 1, found.max() + 2))
    np.add.at(shared, (truth, found + 1), 1)
    sizes = shared.sum(1)
    overlap = (shared / (sizes[:, None] + shared.sum(0) - shared).clip(1))[sizes >= 50, 1:]
    return float(overlap[linear_sum_assignment(overlap, maximize=True)].sum() / len(overlap))


def ours(sfd: str, work: Path, points: NDArray[np.float64]) -> Labels:
    np.save(work / "in.npy", points)
    command = [sfd, "faces", f"{work}/in.npy", "--out", f"{work}/out.npy", "--threads", "1", "--not-degrees", "--quiet"]
    subprocess.run(command, check=True, capture_output=True)
    return np.asarray(np.load(work / "out.npy")["face"])


def cgal(work: Path, setting: Sequence[float], points: NDArray[np.float64]) -> Labels:
    spacing = np.median(cKDTree(points).query(points[::50], 13)[0][:, -1]) * np.sqrt(np.pi / 12)
    points.tofile(work / "points")
    numbers = [str(number) for number in (setting[0] * spacing, setting[1] * spacing, *setting[2:])]
    subprocess.run([work / "cgal", work / "points", work / "labels", *numbers], check=True, capture_output=True)
    return np.fromfile(work / "labels", np.int32)


def score(method: Method, level: Path, ids: list[str]) -> tuple[float, float]:
    """The mean IoU in percent, and the mean seconds of processor time."""
    before, scores = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), []
    for part in ids:
        truth = np.array(json.loads((level.parent / "faces" / f"{part}.json").read_text())["labels"])
        scores.append(iou(method(np.load(level / f"{part}.npy")[:, :3].astype(np.float64)), truth))
    return 100 * float(np.mean(scores)), (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / len(ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--sfd", default="sfd")
    parser.add_argument("--parts", type=int, help="only so many of each split")
    parser.add_argument("--validation", type=int, default=4, help="the parts that choose CGAL's settings")
    arguments = parser.parse_args()
    lists = (next(arguments.set.glob(f"*/*{split}_file_list.json")) for split in ("val", "test"))
    validation, test = (json.loads(path.read_text())[: arguments.parts] for path in lists)
    validation = validation[: arguments.validation]
    with tempfile.TemporaryDirectory() as scratch:
        work, source = Path(scratch), Path(__file__).with_suffix(".cpp")
        subprocess.run(["g++", "-O3", "-DNDEBUG", source, "-o", work / "cgal", "-lgmp", "-lmpfr"], check=True)
        print("| noise | method | face IoU | seconds a part |\n| --- | --- | --- | --- |")
        for level in sorted(arguments.set.glob("noise_*")):
            _, best = max((score(partial(cgal, work, setting), level, validation)[0], setting) for setting in SETTINGS)
            methods = {"`sfd faces`": partial(ours, arguments.sfd, work), f"CGAL {best}": partial(cgal, work, best)}
            for name, method in methods.items():
                print("| {} | {} | {:.1f} | {:.2f} |".format(level.name, name, *score(method, level, test)), flush=True)


if __name__ == "__main__":
    main()
