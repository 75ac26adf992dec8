"""`sfd register`, with no settings, on two ends of generated furnished rooms.

    python scripts/features/register_rooms.py

A room is a box with four to eight smaller ones in it, half of them against a wall. Its two clouds share 30 to 80% of
its length and no point, and have 4 mm of noise. They are cut either from every surface, or from what a scanner at each
end sees. A pose is right within 1 degree and 5 cm. Also tried: ten clouds against one of the next room.
"""

import itertools
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from common import Array, motion, move, parser, print_table, random_motion, size_of, with_sfd
from scipy.spatial.transform import Rotation

DENSITY = 200
"""Points to the square metre."""
RAYS = 60_000
NOISE = 0.004
STRANGERS = 10


class Box(NamedTuple):
    sides: Array
    pose: Array
    """Of its middle."""


def standing(sides: Array, at: Array, angle: float) -> Box:
    return Box(sides, motion(Rotation.from_euler("z", angle), np.r_[at, sides[2] / 2]))


def make_room(random: np.random.Generator) -> list[Box]:
    """The walls, around the origin, and then the furniture."""
    walls = random.uniform([5, 3.5, 2.4], [10, 6, 3.2])
    boxes = [standing(walls, np.zeros(2), 0)]
    for _ in range(random.integers(4, 9)):
        sides = random.uniform([0.4, 0.4, 0.4], [1.8, 1.2, 2.0])
        if random.random() < 0.5:
            at, axis = random.uniform(-1, 1, 2), int(random.random() < 0.7)
            at[axis] = np.sign(at[axis])
            boxes.append(standing(sides, at * (walls - sides)[:2] / 2, 0))
        else:
            at = random.uniform(-1, 1, 2) * (walls[:2] - np.linalg.norm(sides[:2])) / 2
            boxes.append(standing(sides, at, random.choice([0, random.uniform(0, np.pi)])))
    return boxes


def whole(room: list[Box], _end: int, random: np.random.Generator) -> Array:
    faces = []
    for (sides, pose), axis, sign in itertools.product(room, range(3), (-0.5, 0.5)):
        face = random.uniform(-0.5, 0.5, (int(DENSITY * sides.prod() / sides[axis]), 3))
        face[:, axis] = sign
        faces.append(move(face * sides, pose))
    return np.vstack(faces)


def scanned(room: list[Box], end: int, random: np.random.Generator) -> Array:
    """From a tripod in one half of the room, clear of the furniture."""
    while True:
        scanner = np.r_[random.uniform([0, -0.4], [0.35, 0.4]) * room[0].sides[:2] * [end, 1], 1.5]
        origins = [move(scanner, np.linalg.inv(box.pose)) for box in room]
        if all((abs(origin) > box.sides / 2 + 0.3).any() for origin, box in zip(origins[1:], room[1:])):
            break
    azimuth, elevation = random.uniform([0, -np.pi / 3], [2 * np.pi, np.pi / 2], (RAYS, 2)).T
    rays = np.c_[np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
    ranges = np.full(RAYS, np.inf)
    for origin, (sides, pose) in zip(origins, room):
        crossings = np.array([(sign * sides - origin) / (rays @ pose[:3, :3]) for sign in (-0.5, 0.5)])
        enters, leaves = crossings.min(0).max(1), crossings.max(0).min(1)
        hit = np.where(enters > 0, enters, leaves)
        ranges = np.where((enters < leaves) & (hit > 0), np.minimum(ranges, hit), ranges)
    return np.asarray(scanner + rays * ranges[:, None])


def make_pair(
    number: int, seed: int, sample: Callable[[list[Box], int, np.random.Generator], Array]
) -> tuple[list[Array], list[Array]]:
    """Two noisy clouds, and the motions that took them from the room's frame."""
    random = np.random.default_rng([seed, number])
    room = make_room(random)
    half_shared = random.uniform(0.3, 0.8) * room[0].sides[0] / 2
    clouds, poses = [], [random_motion(random, 10) for _ in range(2)]
    for end, pose in zip((-1, 1), poses):
        points = sample(room, end, random)
        points = points[end * points[:, 0] > -half_shared]
        clouds.append(move(points + random.normal(0, NOISE, points.shape), pose))
    return clouds, poses


def outcome(found: Array | None, poses: list[Array]) -> str:
    if found is None:
        return "refused"
    angle, shift = size_of(np.linalg.inv(poses[1]) @ found @ poses[0])
    return "right" if angle <= 1 and shift <= 0.05 else "wrong"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--count", type=int, default=30)
    options.add_argument("--seed", type=int, default=0)
    arguments, rows = options.parse_args(), []
    strangers = min(STRANGERS, arguments.count - 1)
    for sample in (whole, scanned):
        pairs = [make_pair(number, arguments.seed, sample) for number in range(arguments.count)]
        tally = Counter(outcome(with_sfd(arguments.sfd, *clouds), poses) for clouds, poses in pairs)
        others = itertools.pairwise(pairs[: strangers + 1])
        joined = sum(with_sfd(arguments.sfd, ours[0][0], theirs[0][1]) is not None for ours, theirs in others)
        rows.append([f"{len(pairs)} {sample.__name__}", tally["right"], tally["wrong"], tally["refused"], joined])
    print_table(["rooms", "right", "wrong", "refused", f"of {strangers} other rooms, aligned"], rows)


if __name__ == "__main__":
    main()
