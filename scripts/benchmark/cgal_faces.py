"""Face IoU and processor time of `sfd faces` and of CGAL's Efficient RANSAC, on a set from `sfd prepare step`.

It also takes a folder with the subfolders `val` and `test` from scan_parts.py. CGAL gets the best of a grid of
settings for each noise level, chosen on a few validation parts. It needs g++ and Debian's libcgal-dev.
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
from plyfile import PlyData  # type: ignore[import-untyped, import-not-found, unused-ignore]
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

Labels = NDArray[np.int32]
Method = Callable[[NDArray[np.float64]], Labels]

# The greatest distance and the greatest gap in spacings, the least cosine between normals, and the fewest points.
SETTINGS = list(itertools.product((0.1, 0.3, 0.8), (2.0,), (0.8, 0.95), (40,)))


def iou(found: Labels, truth: Labels, fewest: int) -> float:
    """The mean over the true faces of `fewest` points or more, matched one to one."""
    shared = np.zeros((truth.max() + 1, found.max() + 2))
    np.add.at(shared, (truth, found + 1), 1)
    sizes = shared.sum(1)
    overlap = (shared / (sizes[:, None] + shared.sum(0) - shared).clip(1))[sizes >= fewest, 1:]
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


def load(path: Path) -> tuple[NDArray[np.float64], Labels, int]:
    """A part's points, their true faces, and the fewest points of a face that counts."""
    if path.suffix == ".ply":
        rows = PlyData.read(path, known_list_len={"face": {"vertex_indices": 3}})["vertex"]
        return np.c_[rows["x"], rows["y"], rows["z"]].astype(np.float64), np.array(rows["label"]), 200
    truth = json.loads((path.parent.parent / "faces" / f"{path.stem}.json").read_text())
    return np.load(path)[:, :3].astype(np.float64), np.array(truth["labels"]), 50


def score(method: Method, parts: list[Path]) -> tuple[float, float]:
    """The mean IoU in percent, and the mean seconds of processor time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    scores = [iou(method(points), truth, fewest) for points, truth, fewest in map(load, parts)]
    return 100 * float(np.mean(scores)), (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / len(parts)


def levels(root: Path) -> dict[str, list[list[Path]]]:
    """The validation parts and the test parts of each noise level."""
    if any(root.glob("test/*.ply")):
        return {"scanned": [sorted(root.glob(f"{split}/*.ply")) for split in ("val", "test")]}
    splits = [json.loads(next(root.glob(f"*/*{split}_file_list.json")).read_text()) for split in ("val", "test")]
    return {own.name: [[own / f"{part}.npy" for part in ids] for ids in splits] for own in sorted(root.glob("noise_*"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--sfd", default="sfd")
    parser.add_argument("--parts", type=int, help="only so many of each split")
    parser.add_argument("--validation", type=int, default=4, help="the parts that choose CGAL's settings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, source = Path(scratch), Path(__file__).with_suffix(".cpp")
        subprocess.run(["g++", "-O3", "-DNDEBUG", source, "-o", work / "cgal", "-lgmp", "-lmpfr"], check=True)
        print("| noise | method | face IoU | seconds a part |\n| --- | --- | --- | --- |")
        for level, (validation, test) in levels(arguments.set).items():
            few = validation[: arguments.parts][: arguments.validation]
            _, best = max((score(partial(cgal, work, setting), few)[0], setting) for setting in SETTINGS)
            methods = {"`sfd faces`": partial(ours, arguments.sfd, work), f"CGAL {best}": partial(cgal, work, best)}
            for name, method in methods.items():
                figures = score(method, test[: arguments.parts])
                print("| {} | {} | {:.1f} | {:.2f} |".format(level, name, *figures), flush=True)


if __name__ == "__main__":
    main()
