"""`sfd compare` and its STEP reader against OpenCascade and Open3D. `SFD` is the binary's path.

`step` and `speed` also need `cargo build --release --example convert --example distances`.

check.py step FILES...         each STEP file's mesh against OpenCascade's
check.py damaged FILES...      damaged copies of each are read or refused, and in time
check.py parts STEP SCANS...   scans in random poses. SCAN.ply lies on STEP/SCAN.step
check.py defects FIRST COUNT   a block and a housing with known defects, for so many seeds
check.py speed                 a million signed distances
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import made
import numpy as np
import trimesh
from scipy.spatial import cKDTree


def sfd(*arguments: object, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    command = [os.environ["SFD"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=timeout)


def example(name: str) -> Path:
    return Path(os.environ["SFD"]).parent / "examples" / name


def distance(mesh: Any, shape: made.Shape, near: made.Array) -> float:
    """From a mesh to the place on the exact surface that is nearest to a point."""
    point = made.foot(shape, near)
    feet = trimesh.triangles.closest_point(mesh.triangles, np.tile(point, (len(mesh.faces), 1)))
    return float(np.nanmin(np.linalg.norm(feet - point, axis=1)))


def gap(mesh: Any, other: Any, exact: Callable[[made.Array], float]) -> float:
    """The greatest distance of 20,000 samples. Open3D's single precision fails on slivers, so large ones are redone."""
    samples, centre = mesh.sample(20_000, seed=0), mesh.bounds.mean(0)
    scene = made.scene_of(other.copy().apply_translation(-centre))
    rough, limit = scene.compute_distance(np.float32(samples - centre)).numpy(), 5e-4 * other.scale
    for row in np.argsort(-rough)[: np.sum(rough > limit)]:
        rough[row] = exact(samples[row])
        if rough[row] > limit:
            return float(rough[row])
    return float(rough.max())


def step(folder: Path, *paths: str) -> None:
    """The greatest distance either way between the two meshes, over 20,000 samples of each, in % of the diagonal."""
    worst, refused = {}, 0
    for path in map(Path, paths):
        if subprocess.run([example("convert"), path, folder / "mesh.ply"], check=False).returncode:
            refused += 1
            continue
        ours = trimesh.load(folder / "mesh.ply", process=False)
        shape = made.read_step(path)
        theirs = made.meshed(shape, 1e-4 * ours.scale)
        gaps = [gap(ours, theirs, partial(made.distance, shape)), gap(theirs, ours, partial(distance, ours, shape))]
        worst[path.name] = 100 * max(gaps) / theirs.scale
        if worst[path.name] > 0.05:
            print(path, "is off by", 100 * np.array(gaps) / theirs.scale, flush=True)
    print(f"{len(worst)} read and {refused} refused; {sum(off <= 0.05 for off in worst.values())} within 0.05%")
    print("the worst:", sorted(worst.items(), key=lambda item: -item[1])[:5])


def damaged(folder: Path, *paths: str) -> None:
    random, statuses = np.random.default_rng(0), []
    for path in paths:
        text = Path(path).read_text(errors="replace")
        numbers, links = (list(re.finditer(pattern, text)) for pattern in (r"-?\d+\.\d*(E[-+]?\d+)?", r"#\d+"))
        changes = [(numbers, new) for new in ("0.", "1.E300", "-1.E6", "1.E-300", "7.", "-3.")]
        changes += [(links, links[random.integers(len(links))][0]) for _ in range(3)]
        copies = [text[: random.integers(len(text))]]
        for found, new in changes:
            place = found[random.integers(len(found))]
            copies.append(text[: place.start()] + new + text[place.end() :])
        for number, copy in enumerate(copies):
            (folder / "damaged.step").write_text(copy)
            try:
                statuses.append(sfd("info", folder / "damaged.step", timeout=120).returncode)
            except subprocess.TimeoutExpired:
                statuses.append(124)
            if statuses[-1] not in (0, 1):
                print(path, number, statuses[-1], flush=True)
    print("exit statuses:", {status: statuses.count(status) for status in set(statuses)})


def parts(folder: Path, models: str, *scans: str) -> None:
    """A pose is right if the scan then fits OpenCascade's mesh as well as where it was made, all over."""
    aligned, silent, errors = 0, 0, []
    for seed, path in enumerate(map(Path, scans)):
        model, points = Path(models) / f"{path.stem}.step", trimesh.load_mesh(path, process=False).vertices
        np.save(folder / "scan.npy", made.posed(points, seed))
        result = sfd("compare", folder / "scan.npy", model, "--out", folder / "out.ply", "--json")
        if result.returncode:
            print(path.stem, result.stderr.strip(), flush=True)
            continue
        rows = trimesh.load(folder / "out.ply", process=False).metadata["_ply_raw"]["vertex"]["data"]
        moved, deviation = np.c_[rows["x"], rows["y"], rows["z"]], rows["scalar_deviation"]
        size, shape = np.linalg.norm(np.ptp(points, axis=0)), made.read_step(model)
        mesh, centre = made.meshed(shape, 3e-5 * size), points.mean(0)
        if not mesh.is_watertight:  # OpenCascade can lose a face at one deflection, and then has no inside.
            mesh = made.meshed(made.read_step(model), 1e-4 * size)
        scene = made.scene_of(mesh.apply_translation(-centre))
        rough = scene.compute_signed_distance(np.float32(moved - centre), nsamples=3).numpy()
        before = scene.compute_distance(np.float32(points - centre)).numpy()
        is_right = np.mean(abs(rough) > before + 0.005 * size) < 0.001
        aligned, silent = aligned + is_right, silent + (not is_right and not result.stderr)
        # Open3D works in single precision, and misses the nearest place of a sliver by more than is allowed here.
        fine = made.scene_of(made.without_slivers(mesh, 5e-5 * size))
        theirs = np.copysign(fine.compute_distance(np.float32(moved - centre)).numpy(), rough)
        gaps = 100 * abs(deviation - theirs) / mesh.scale
        worst = [row for row in np.argsort(-gaps)[:5] if gaps[row] > 0.02]
        exact = [100 * abs(deviation[row] - made.signed_distance(shape, moved[row])) / mesh.scale for row in worst]
        errors.append([100 * abs(deviation - rough).max() / mesh.scale, gaps.max(), max(exact, default=0)])
        figures = "{:.4f}% from Open3D, {:.4f}% without slivers, {:.4f}% from the exact surface".format(*errors[-1])
        over = f"at the worst of {np.sum(gaps > 0.02)} rows over 0.02%"
        print(path.stem, "right" if is_right else "WRONG", figures, over, result.stderr.strip(), flush=True)
    print(
        f"{aligned} of {len(scans)} aligned, {silent} wrongly without a word. At every row, within 0.02% are", end=" "
    )
    print("{} of Open3D, {} without slivers, and {} with the exact surface".format(*(np.array(errors) <= 0.02).sum(0)))


def measure_defects(folder: Path, seed: int) -> tuple[made.Array, list[object]]:
    """The five defects as they are reported, and what else fails."""
    found, others = [], []
    for nominal, actual in (made.block(), made.block(0.3, 0.1, 0.2)), (made.housing(), made.housing()):
        files = made.write_pair(nominal, made.posed(made.scan(actual, seed, dent=0.3), seed), folder)
        report = json.loads(sfd("compare", *files, "--tolerance", 0.08, "--json", "--out", folder / "out.npy").stdout)
        rows = np.load(folder / "out.npy")
        rows = np.column_stack([rows[name] for name in rows.dtype.names]) if rows.dtype.names else rows
        pad, top = (
            report["faces"][int(rows[at, -1])] for at in cKDTree(rows[:, :3]).query([[67, 25, 28], made.DENT])[1]
        )
        bores = {round(bore["nominal_diameter"]): bore for bore in report["bores"]}
        known = [top["face"]]
        if len(bores) == 3:
            found += [bores[10]["shift"], bores[12]["diameter"] - 12, pad["offset"]]
            known += [pad["face"], *bores.pop(10)["faces"], *bores.pop(12)["faces"]]
        found.append(-top["min"])
        others += [face for face in report["faces"] if face["passed"] is False and face["face"] not in known]
        others += [bore for bore in bores.values() if bore["passed"] is False]
    return np.array(found), others


def defects(folder: Path, first: str, count: str) -> None:
    print("moved by 0.30, 0.10 too large, raised by 0.20, dent of 0.30, the housing's dent of 0.30; what else fails")
    errors = []
    for seed in range(int(first), int(first) + int(count)):
        found, others = measure_defects(folder, seed)
        errors.append(found - [0.3, 0.1, 0.2, 0.3, 0.3])
        print(seed, found.round(3), others, flush=True)
    print("the mean errors:", np.mean(errors, 0).round(3), "and the greatest:", np.abs(errors).max(0).round(3))


def speed(folder: Path) -> None:
    """Both build their index and use every core. The best of three."""
    ring = trimesh.creation.torus(40, 12, major_sections=400, minor_sections=125)
    points = ring.sample(1_000_000) + np.random.default_rng(0).normal(0, 0.1, (1_000_000, 3))
    for name, values in ("vertices", ring.vertices), ("triangles", np.uint32(ring.faces)), ("points", points):
        values.tofile(folder / name)

    def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
        start, before = time.perf_counter(), sum(os.times()[:4])
        return work(), time.perf_counter() - start, sum(os.times()[:4]) - before

    single = points.astype(np.float32)
    runs: dict[str, list[Any]] = {"ours": [], "Open3D, signed": [], "Open3D, unsigned": []}
    for _ in range(3):
        wall, _, processor = timed(lambda: float(subprocess.check_output([example("distances"), folder])))
        runs["ours"].append((wall, processor))
        theirs, *times = timed(lambda: made.scene_of(ring).compute_signed_distance(single).numpy())
        runs["Open3D, signed"].append(times)
        runs["Open3D, unsigned"].append(timed(lambda: made.scene_of(ring).compute_distance(single))[1:])
    for name, times in runs.items():
        print(name, "{:.2f} s, and {:.2f} s of processor".format(*np.min(times, axis=0)))
    print(np.sum(abs(np.fromfile(folder / "distances") - theirs) > 1e-3), "distances differ by over 0.001")


if __name__ == "__main__":
    checks: dict[str, Callable[..., None]] = {check.__name__: check for check in (step, damaged, parts, defects, speed)}
    if len(sys.argv) < 2 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        checks[sys.argv[1]](Path(scratch), *sys.argv[2:])
