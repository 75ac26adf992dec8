"""How closely PFH, FPFH and VFH agree with PCL's, and ISS with Open3D's, on the same normals and radii.

    python scripts/features/agreement.py CLOUD...

It needs Debian's `pcl-tools`. Each cloud is read by Open3D, and thinned evenly to at most `--points`.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import open3d
from common import Array, Sfd, parser, print_table, save, spacing
from scipy.spatial import KDTree

SAME = 0.01
"""Bins that differ by less are equal. A histogram, or each of its blocks, sums to 100."""


def pcl(tool: str, *arguments: str | Path | float) -> None:
    subprocess.run([f"pcl_{tool}", *map(str, arguments)], check=True, capture_output=True)


def read_with_pcl(path: Path, name: str) -> Array:
    """A field of a PCD file, once PCL has loaded it and saved it again."""
    plain = path.with_suffix(".plain.pcd")
    pcl("convert_pcd_ascii_binary", path, plain, 1)
    head, body = plain.read_bytes().split(b"DATA binary\n", 1)
    header = {words[0]: words[1:] for words in map(str.split, head.decode().splitlines())}
    fields = zip(header["FIELDS"], header["TYPE"], header["SIZE"], header["COUNT"])
    layout = [
        (f"_{at}" if field == "_" else field, kind.lower() + size, (int(count),))
        for at, (field, kind, size, count) in enumerate(fields)
    ]
    return np.frombuffer(body, layout, int(header["POINTS"][0]))[name].astype(np.float64)


def untie(points: Array, normals: Path) -> Path:
    """With each normal tilted by about a degree. Between equal normals, rounding decides which carries the frame."""
    tilted = np.hstack([read_with_pcl(normals, f"normal_{axis}") for axis in "xyz"])
    tilted += np.random.default_rng(0).normal(0, 0.01, tilted.shape)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.normals = open3d.utility.Vector3dVector(tilted)
    open3d.io.write_point_cloud(normals.with_stem("untied"), cloud.normalize_normals())
    return normals.with_stem("untied")


def histograms(sfd: Sfd, points: Array, work: Path) -> dict[str, Array]:
    """For each method, the absolute differences of all bins. The normals are PCL's."""
    cloud, normals, ours, theirs = (work / f"{name}.pcd" for name in ("cloud", "normals", "ours", "theirs"))
    open3d.io.write_point_cloud(cloud, open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)))
    radius = 5 * spacing(points)
    # Its tool for PFH makes its own normals. By count, these are the same, and none is NaN.
    pcl("normal_estimation", cloud, normals, "-k", 20)
    untied = untie(points, normals)
    tools: dict[str, tuple[str, list[str | float]]] = {
        "pfh": ("extract_feature", ["-feature", "PFHEstimation", "-n_k", 20, "-f_radius", radius]),
        "fpfh": ("fpfh_estimation", ["-radius", radius]),
        "fpfh untied": ("fpfh_estimation", ["-radius", radius]),
        "vfh": ("vfh_estimation", []),
    }
    differences: dict[str, Array] = {}
    for name, (tool, options) in tools.items():
        method, cloud = name.split()[0], untied if "untied" in name else normals
        pcl(tool, cloud, theirs, *options)
        within: list[str | float] = [] if method == "vfh" else ["--radius", radius]
        sfd.attempt("describe", cloud, "--method", method, "--out", ours, *within)
        differences[name] = abs(read_with_pcl(ours, method) - read_with_pcl(theirs, method))
    return differences


def iss(sfd: Sfd, points: Array, work: Path) -> list[list[frozenset[int]]]:
    """Our keypoints and Open3D's, each as the set of its neighbours: points that share theirs are tied."""
    radius, suppression = 6 * spacing(points), 4 * spacing(points)
    radii: list[str | float] = ["--radius", radius, "--suppression-radius", suppression]
    rows = sfd.attempt("keypoints", save(work / "cloud.npy", points), "--out", work / "keypoints.npy", *radii)["rows"]
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    theirs = np.asarray(open3d.geometry.keypoint.compute_iss_keypoints(cloud, radius, suppression).points)
    return [list(map(frozenset, KDTree(points).query_ball_point(found, radius))) for found in (points[rows], theirs)]


def thin(points: Array, count: int) -> Array:
    """One random point a voxel. Where a scan is dense, PCL's PFH would take hours."""
    points = np.random.default_rng(0).permutation(points)
    voxel = spacing(points[:count])
    while len(rows := np.unique(np.floor(points / voxel), axis=0, return_index=True)[1]) > count:
        voxel *= 1.2
    return points[rows]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("clouds", type=Path, nargs="+")
    options.add_argument("--points", type=int, default=5000)
    arguments = options.parse_args()
    rows = []
    for path in arguments.clouds:
        points = thin(np.asarray(open3d.io.read_point_cloud(path, remove_nan_points=True).points), arguments.points)
        with tempfile.TemporaryDirectory() as work:
            differences = histograms(arguments.sfd, points, Path(work))
            ours, theirs = iss(arguments.sfd, points, Path(work))
        cells = [f"{(it < SAME).mean():.2%}, {it.mean():.0e}, {it.max():.2g}" for it in differences.values()]
        rows.append([path.stem, *cells, f"{len(ours)}, {len(theirs)}, {len(set(ours) ^ set(theirs))}"])
    print("Histograms: the share of equal bins, the mean difference, and the largest.")
    print("ISS: our keypoints, Open3D's, and those that the other has neither itself nor tied.\n")
    print_table(["cloud", "PFH", "FPFH", "FPFH, without ties", "VFH", "ISS"], rows)


if __name__ == "__main__":
    main()
