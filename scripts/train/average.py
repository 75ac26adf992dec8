"""Writes the mean of some checkpoints' weights, with the first one's settings: average.py OUT CHECKPOINT..."""

import json
import sys

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


def main() -> None:
    out, *paths = sys.argv[1:]
    checkpoints = [load_file(path) for path in paths]
    names = [name for name in checkpoints[0] if not name.startswith("optimizer.")]
    with safe_open(paths[0], "numpy") as first:
        settings = json.loads(first.metadata()["sfd"]) | {"training": None}
    settings.pop("checksum", None)
    means = {name: np.stack([own[name] for own in checkpoints]).mean(0, np.float32) for name in names}
    save_file(means, out, {"sfd": json.dumps(settings)})


if __name__ == "__main__":
    main()
