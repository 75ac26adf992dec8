"""`sfd locate` on generated cluttered scenes, with a third of the part hidden.

    sfd prepare abc --obj OBJ --feat FEAT --split SPLIT --sampling surface --points 60000 --noise none --out data/dense
    python scripts/features/locate_scenes.py data/dense --count 50

Each part gets one scene. It stands in a random pose on a table, and five other parts of about its size are pushed up
against it. A random plane cuts off a third of each. The scene has noise and stray points, is moved at random, and
shares no point with the model. Only the first pose counts.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import (
    Array,
    direction,
    ids,
    is_right,
    is_small,
    load_part,
    motion,
    move,
    parts_parser,
    random_motion,
    save,
    spacing,
    visible,
)
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

POINTS = 10_000
"""Of the model. The scene's parts are sampled as densely, up to twice as many points each."""
OTHERS = 5
NOISE = 0.00125
STRAYS = 0.02


def hide_a_third(points: Array, random: np.random.Generator) -> Array:
    height = points @ direction(random)
    return points[height < np.quantile(height, 2 / 3)]


def push_together(heap: Array, part: Array, random: np.random.Generator) -> Array:
    """Slides a part along the table towards the heap's middle, until they nearly touch."""
    angle, tree = random.uniform(0, 2 * np.pi), KDTree(heap)
    away = np.array([np.cos(angle), np.sin(angle), 0])
    for distance in np.arange(2.5, 0, -0.02):
        if np.isfinite(tree.query(part[:1000] + distance * away, distance_upper_bound=0.04)[0]).any():
            break
    return np.asarray(part + distance * away)


def make_scene(part: Array, others: list[Array], one_view: bool, random: np.random.Generator) -> tuple[Array, Array]:
    """The scene, and the part's pose in it."""

    def stand(points: Array) -> Array:
        turn = Rotation.random(rng=random)
        return motion(turn, np.array([0, 0, -turn.apply(points)[:, 2].min()]))

    gap, pose = spacing(part[:POINTS]), stand(part)
    pieces = [move(part[-POINTS:], pose)]
    for other in others:
        other = other * random.uniform(0.7, 1.2)
        other = other[: min(2 * POINTS, int(POINTS * (spacing(other[:POINTS]) / gap) ** 2))]
        pieces.append(push_together(np.vstack(pieces), move(other, stand(other)), random))
    table = random.uniform(-1, 1, (min(4 * POINTS, int(4 / gap**2)), 3)) * [1, 1, 0]
    if one_view:
        scene, above = np.vstack([*pieces, table]), direction(random) + [0, 0, 2]
        scene = scene[visible(scene, above / np.linalg.norm(above))]
    else:
        scene = np.vstack([hide_a_third(piece, random) for piece in pieces] + [table])
    strays = random.uniform(scene.min(0), scene.max(0), (int(STRAYS * len(scene)), 3))
    scene = np.vstack([scene + random.normal(0, NOISE, scene.shape), strays])
    elsewhere = random_motion(random, 3)
    return move(random.permutation(scene), elsewhere), elsewhere @ pose


def scene_of(data: Path, names: list[str], number: int, seed: int, one_view: bool) -> tuple[Array, Array, Array]:
    """A part, its scene, and its pose there."""
    random, part = np.random.default_rng([seed, number]), load_part(data, names[number])
    others = random.choice(names[:number] + names[number + 1 :], OTHERS, replace=False)
    return part, *make_scene(part, [load_part(data, other) for other in others], one_view, random)


def main() -> None:
    parser = parts_parser(__doc__)
    parser.add_argument("--one-view", action="store_true", help="instead of the cuts, keep what is seen from above")
    arguments = parser.parse_args()
    names = ids(arguments.data, arguments.split)
    count, right, exact, alone = len(names[: arguments.count]), 0, 0, 0
    for number in range(count):
        part, scene, pose = scene_of(arguments.data, names, number, arguments.seed, arguments.one_view)
        with tempfile.TemporaryDirectory() as work:
            files = save(Path(work, "model.npy"), part[:POINTS]), save(Path(work, "scene.npy"), scene)
            found = arguments.sfd.attempt("locate", *files)
        error = np.linalg.inv(pose) @ np.array(found["poses"][0]["transform"]) if found else None
        if error is not None and is_right(error, part):
            right, exact, alone = right + 1, exact + is_small(error), alone + (len(found["poses"]) == 1)
        else:
            print(f"{names[number]}: {'a wrong pose' if found else 'not found'}", flush=True)
    print(f"The first pose is right in {right} of {count} scenes: the very pose in {exact}, and else a symmetric one.")
    print(f"In {alone} of those no other pose is given.")


if __name__ == "__main__":
    main()
