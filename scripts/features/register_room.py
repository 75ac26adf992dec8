"""`sfd register`, with no settings, on PCL's two room scans from random starting poses.

    python scripts/features/register_room.py room_scan1.pcd room_scan2.pcd

Both scans are turned at random and shifted by up to 50 m, and every other run aligns them the other way round. The
error is against the pose that ICP gives from a good start, and the distance is measured at the second scanner.
"""

from pathlib import Path

import numpy as np
import open3d
from common import motion, move, parser, random_motion, size_of, with_sfd
from scipy.spatial.transform import Rotation

SECOND_TO_FIRST = motion(Rotation.from_rotvec([-0.4, 1.4, 40.8], degrees=True), np.array([1.97, 0.06, 0.03]))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("scans", type=Path, nargs=2)
    options.add_argument("--count", type=int, default=30)
    arguments = options.parse_args()
    scans = [np.asarray(open3d.io.read_point_cloud(path).points) for path in arguments.scans]
    random, errors = np.random.default_rng(0), []
    for run in range(arguments.count):
        poses = [random_motion(random, 50) for _ in scans]
        first, second = (move(scan, pose) for scan, pose in zip(scans, poses))
        found = with_sfd(arguments.sfd, first, second) if run % 2 else with_sfd(arguments.sfd, second, first)
        if found is not None:
            found = np.linalg.inv(poses[0]) @ (np.linalg.inv(found) if run % 2 else found) @ poses[1]
            errors.append(size_of(np.linalg.inv(SECOND_TO_FIRST) @ found))
    right = sum(angle <= 1.5 and shift <= 0.1 for angle, shift in errors)
    print(
        f"{right} of {arguments.count} within 1.5 degrees and 10 cm; no alignment in {arguments.count - len(errors)}."
    )
    if errors:
        angle, shift = np.max(errors, axis=0)
        print(f"The largest errors are {angle:.2f} degrees and {100 * shift:.1f} cm.")


if __name__ == "__main__":
    main()
