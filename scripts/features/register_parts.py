"""`sfd register` against Open3D's FPFH, RANSAC and ICP, on partly overlapping noisy views of parts.

    sfd prepare abc --obj OBJ --feat FEAT --split SPLIT --sampling surface --points 60000 --noise none --out data/dense
    python scripts/features/register_parts.py data/dense --count 30

Each part gives two pairs: depth views from directions 30 to 60 degrees apart, and two crops that each keep 70% of the
surface. The two clouds of a pair share no point, and have at most 10,000 each. Also tried: each view against a view of
the next part, where the right answer is that there is no alignment.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import open3d
from common import (
    Array,
    direction,
    ids,
    is_right,
    is_small,
    load_part,
    move,
    parts_parser,
    print_table,
    random_motion,
    visible,
    with_sfd,
)
from scipy.spatial.transform import Rotation

POINTS = 10_000
NOISES = (0.00125, 0.003, 0.006)
"""Standard deviations, as shares of the diagonal. The parts take turns."""


def views(part: Array, random: np.random.Generator) -> list[Array]:
    """From two directions, of which each sees at least 30% of what the other does."""
    while True:
        first = direction(random)
        axis = np.cross(first, direction(random))
        turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * random.uniform(30, 60), degrees=True)
        a, b = visible(part, first), visible(part, turn.apply(first))
        if (a & b).sum() >= 0.3 * max(a.sum(), b.sum()):
            return [part[0::2][a[0::2]], part[1::2][b[1::2]]]


def crops(part: Array, random: np.random.Generator) -> list[Array]:
    height = part @ direction(random)
    low, high = np.quantile(height, [0.3, 0.7])
    return [part[0::2][height[0::2] < high], part[1::2][height[1::2] > low]]


def with_open3d(source: Array, target: Array, voxel: float = 0.02, radius: float = 8) -> Array:
    """The tutorial's pipeline, with the settings that did best on training parts."""
    pipeline, within = open3d.pipelines.registration, open3d.geometry.KDTreeSearchParamHybrid
    whole = [open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)) for points in (source, target)]
    thinned = [cloud.voxel_down_sample(voxel) for cloud in whole]
    for cloud in thinned:
        cloud.estimate_normals(within(2 * voxel, 30))
        cloud.orient_normals_towards_camera_location(cloud.get_center())
    features = [pipeline.compute_fpfh_feature(cloud, within(radius * voxel, 300)) for cloud in thinned]  # type: ignore[call-arg]
    checks = [
        pipeline.CorrespondenceCheckerBasedOnEdgeLength(0.9),
        pipeline.CorrespondenceCheckerBasedOnDistance(1.5 * voxel),
    ]
    fit, limit = pipeline.TransformationEstimationPointToPoint(), pipeline.RANSACConvergenceCriteria(100_000, 0.999)
    open3d.utility.random.seed(0)
    found = pipeline.registration_ransac_based_on_feature_matching(
        thinned[0], thinned[1], features[0], features[1], True, 1.5 * voxel, fit, 3, checks, limit
    )
    whole[1].estimate_normals(within(2 * voxel, 30))
    to_plane = pipeline.TransformationEstimationPointToPlane()
    for clouds, reach in [(thinned, 1.5 * voxel), (whole, 0.6 * voxel)]:
        found = pipeline.registration_icp(clouds[0], clouds[1], reach, found.transformation, to_plane)
    return np.array(found.transformation)


def make_pair(
    part: Array, number: int, seed: int, cut: Callable[[Array, np.random.Generator], list[Array]]
) -> tuple[list[Array], list[Array]]:
    """Two noisy clouds, and the motions that took them from the part's frame."""
    random = np.random.default_rng([seed, number])
    clouds = [cloud[:POINTS] for cloud in cut(part, random)]
    poses = [random_motion(random, 3) for _ in clouds]
    noisy = [cloud + random.normal(0, NOISES[number % len(NOISES)], cloud.shape) for cloud in clouds]
    return [move(cloud, pose) for cloud, pose in zip(noisy, poses)], poses


def outcomes(found: Array | None, poses: list[Array], part: Array) -> list[str]:
    if found is None:
        return ["refused"]
    error = np.linalg.inv(poses[1]) @ found @ poses[0]
    return ["right", "exact"] if is_small(error) else ["right"] if is_right(error, part) else ["wrong"]


def main() -> None:
    options = parts_parser(__doc__)
    options.add_argument("--alone", action="store_true", help="leave Open3D out")
    arguments = options.parse_args()
    tools: dict[str, Callable[..., Array | None]] = {"sfd": partial(with_sfd, arguments.sfd)}
    if not arguments.alone:
        tools["Open3D"] = with_open3d
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    names = ids(arguments.data, arguments.split)[: arguments.count]
    tally: Counter[tuple[str, str, str]] = Counter()
    firsts = []
    for number, name in enumerate(names):
        part = load_part(arguments.data, name)
        for cut in (crops, views):
            clouds, poses = make_pair(part, number, arguments.seed, cut)
            for tool, align in tools.items():
                tally.update((cut.__name__, tool, outcome) for outcome in outcomes(align(*clouds), poses, part))
        firsts.append(clouds[0])

    rows = [
        [f"{len(names)} {kind}", tool, *(tally[kind, tool, it] for it in ("right", "exact", "wrong", "refused"))]
        for kind in ("views", "crops")
        for tool in tools
    ]
    print_table(["pairs", "tool", "right", "of those, the very pose", "wrong", "refused"], rows)
    refused = sum(with_sfd(arguments.sfd, a, b) is None for a, b in zip(firsts, firsts[1:] + firsts[:1]))
    print(f"\nViews of different parts: sfd finds no alignment for {refused} of {len(names)}.")


if __name__ == "__main__":
    main()
