"""What each command that users call is timed on, and `calls.py COMMAND FILE... OUT`, which does it through Python."""

import sys
from collections.abc import Callable
from typing import Any

# For each command: its inputs, its output's extension if it has one, and the points of its small and its large input.
# The `cloud` is a part, `moved` is another sample of it in another pose, `view` is its near side and `mesh` its nominal.
CASES: dict[str, tuple[list[str], str | None, tuple[int, int]]] = {
    "detect": (["cloud"], "ply", (10_000, 1_000_000)),
    "curves": (["cloud"], "json", (10_000, 1_000_000)),
    "faces": (["cloud"], "json", (10_000, 1_000_000)),
    "solid": (["cloud"], "step", (20_000, 200_000)),
    "compare": (["moved", "mesh"], "ply", (10_000, 1_000_000)),
    "complete": (["view"], "ply", (10_000, 200_000)),
    "view": (["cloud"], "html", (10_000, 1_000_000)),
    "lgd": (["cloud"], "ply", (10_000, 1_000_000)),
    "keypoints": (["cloud"], "ply", (10_000, 200_000)),
    "describe": (["cloud"], "npy", (10_000, 200_000)),
    "register": (["moved", "cloud"], None, (10_000, 200_000)),
    "locate": (["mesh", "moved"], None, (10_000, 200_000)),
}
VIEWPOINT = 4, 3, 5
FLAGS = {"complete": ["--viewpoint", ",".join(map(str, VIEWPOINT))]}
WITHOUT_PYTHON = {"view"}


def main() -> None:
    import numpy as np

    import sfdnet

    package: Any = sfdnet
    command, *inputs, out = sys.argv[1:]
    read, write = package.read, package.write
    calls: dict[str, Callable[..., object]] = {
        "detect": lambda path: write(out, cloud := read(path), package.detect(cloud).fields),
        "curves": lambda path: package.curves(read(path), out=out),
        "faces": lambda path: package.faces(read(path), out=out),
        "solid": lambda path: package.solid(read(path), out=out),
        "compare": lambda scan, nominal: package.compare(scan, nominal).write(out),
        "complete": lambda path: package.complete(read(path), viewpoint=VIEWPOINT, out=out),
        "lgd": lambda path: write(out, cloud := read(path), dict(zip(["w0", "w1", "w2"], package.lgd(cloud).T))),
        "keypoints": lambda path: write(out, (cloud := read(path)).select(package.iss(cloud).rows)),
        "describe": lambda path: np.save(out, package.describe(read(path))),
        "register": lambda source, target: package.register(read(source), read(target)),
        "locate": lambda model, scene: package.locate(read(model), read(scene)),
    }
    calls[command](*inputs)


if __name__ == "__main__":
    main()
