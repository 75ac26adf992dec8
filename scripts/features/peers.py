"""The commands that time FPFH and ISS in sfd, PCL and Open3D, on the same normals, radii and threads.

PCL's side needs `g++` and `libpcl-dev`. Run as a script, this file is Open3D's side, with pcl_time.cpp's arguments.
The peers print the seconds of their tree and their computation; sfd is timed with its reading and writing too.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

HARNESS = Path(__file__).with_name("pcl_time.cpp")


def build_harness(work: Path) -> Path:
    binary = work / "pcl_time"
    if not binary.exists() or binary.stat().st_mtime < HARNESS.stat().st_mtime:
        includes = [f"-I{folder}" for folder in [*Path("/usr/include").glob("pcl-*"), "/usr/include/eigen3"]]
        libraries = [f"-lpcl_{name}" for name in ("features", "keypoints", "search", "kdtree", "common")]
        # No -march: Eigen's alignment must be that of the packaged libraries.
        subprocess.run(["g++", "-O3", "-DNDEBUG", "-fopenmp", *includes, HARNESS, "-o", binary, *libraries], check=True)
    return binary


def commands(sfd: Path, cloud: Path, threads: int, work: Path) -> dict[str, dict[str, list[str]]]:
    """For an N x 3 NPY file, with sfd's default radii, and the normals that it estimates."""
    spacing = json.loads(subprocess.check_output([sfd, "info", cloud, "--json"]))["spacing"]
    described, converted = work / "normals.pcd", work / "normals.npy"
    # In single precision, as PCL needs it, and so for all three.
    np.save(converted, np.load(cloud).astype(np.float32))
    subprocess.check_output([sfd, "describe", converted, "--out", described, "--quiet"])
    rows = np.frombuffer(described.read_bytes().split(b"DATA binary\n", 1)[1], np.float32).reshape(-1, 6 + 33)[:, :6]
    raw, with_normals, points = work / "features.f32", work / "fpfh-in.npy", work / "iss-in.npy"
    rows.tofile(raw)
    np.save(with_normals, rows)
    converted.replace(points)
    described.unlink()
    harness = build_harness(work)

    def sides(method: str, radius: float, *ours: str | Path | float) -> dict[str, list[str]]:
        peer: list[object] = [method, raw, threads, radius, 4 * spacing]
        lines: dict[str, list[object]] = {
            "sfd": [sfd, *ours, "--radius", radius, "--out", work / f"{method}.npy", "--threads", threads, "--quiet"],
            "PCL": [harness, *peer],
            "Open3D": ["env", f"OMP_NUM_THREADS={threads}", sys.executable, Path(__file__).resolve(), *peer],
        }
        return {name: [str(word) for word in line] for name, line in lines.items()}

    return {
        "FPFH": sides("fpfh", 5 * spacing, "describe", with_normals, "--columns", "x,y,z,nx,ny,nz"),
        "ISS": sides("iss", 6 * spacing, "keypoints", points, "--suppression-radius", 4 * spacing),
    }


def time_open3d(method: str, raw: str, threads: str, radius: str, suppression: str) -> None:
    import open3d

    open3d.utility.set_max_threads(int(threads))
    rows = np.fromfile(raw, np.float32).reshape(-1, 6).astype(np.float64)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(rows[:, :3]))
    cloud.normals = open3d.utility.Vector3dVector(rows[:, 3:])
    start = time.perf_counter()
    if method == "fpfh":
        within = open3d.geometry.KDTreeSearchParamRadius(float(radius))
        results = open3d.pipelines.registration.compute_fpfh_feature(cloud, within).num()  # type: ignore[call-arg]
    else:
        results = len(open3d.geometry.keypoint.compute_iss_keypoints(cloud, float(radius), float(suppression)).points)
    print(json.dumps({"seconds": time.perf_counter() - start, "results": results}))


if __name__ == "__main__":
    time_open3d(*sys.argv[1:])
