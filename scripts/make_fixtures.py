"""Stores tiny runs, a set and an experiment as a release writes them: `make_fixtures.py SFD OUT.zip`.

`crates/cli/tests/sfd/released.rs` holds later versions to opening them, and to the results in `expected.json`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

SETTINGS = {
    "net.toml": """
epochs = 2
batch = 2
optimizer.rate = 0.01
[model]
chunk = 100
heads = [2, 2]
transformer_dropout = 0.0
head_dropout = 0.0
decoder = [[8], [8]]
levels = [
    { centroids = 32, branches = [{ radius = 0.3, size = 8, widths = [8] }] },
    { centroids = 8, branches = [{ radius = 0.6, size = 8, widths = [8] }] },
]
""",
    "plugin.toml": """
base = "plugin"
epochs = 2
batch = 2
optimizer.rate = 0.01
model.chunk = 100
""",
    "local.toml": """
base = "scan"
epochs = 2
batch = 2
noise = ["none", 0.6]
patches = { steps = 3, size = 100, validation_clouds = 1 }
model = { widths = [16, 16, 16], rounds_down = [1, 0, 0], rounds_up = [0, 0] }
""",
    "table.toml": """
title = "One row"
row = [{ name = "tiny", label = "Tiny", base = "net.toml" }]
""",
}


def sfd(line: str) -> Any:
    command = [str(program), *line.split(), "--json", "--quiet", "--device", "cpu"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def scores(model: str) -> list[float]:
    sfd(f"detect box.csv --model {model} --out scored.csv")
    table = np.genfromtxt("scored.csv", delimiter=",", names=True)
    os.remove("scored.csv")
    assert np.ptp(table["sharp_score"]) > 0.01, "scores that are all alike would test nothing"
    return table["sharp_score"].tolist()


def write_sparse_plugin(path: str) -> None:
    """A plug-in has one size. With all but four channels of each layer zero, which they stay, its files pack small."""
    sfd("train plugin.toml --data data --out dense")
    arrays = load_file("dense/best.safetensors")
    for array in arrays.values():
        array[4:] = 0
        if array.ndim == 2 and array.shape[1] > 16:
            array[:, 4:] = 0
        if array.ndim == 2:
            # Or the signal would fade from layer to layer.
            array[:4] *= 1.5 / np.linalg.norm(array[:4], axis=1, keepdims=True)
    with safe_open("dense/best.safetensors", "numpy") as file:
        metadata = json.loads(file.metadata()["sfd"])
    metadata.pop("checksum", None)
    save_file(arrays, path, {"sfd": json.dumps(metadata)})
    shutil.rmtree("dense")


def write_all() -> None:
    for name, text in SETTINGS.items():
        Path(name).write_text(text.lstrip())
    box, rows = np.random.default_rng(0).random((600, 3)), np.arange(600)
    box[rows, rows % 3] = rows % 2
    np.savetxt("box.csv", box, "%.4f", ",", header="x,y,z", comments="")
    sfd("prepare synthetic --out data --count 10 --points 150 --noise none,0.6")

    write_sparse_plugin("sparse.safetensors")
    expected: dict[str, Any] = {}
    for name, more in ("net", ""), ("plugin", "--set init=sparse.safetensors"), ("local", ""):
        outcome = sfd(f"train {name}.toml --data data {more}")
        expected[name] = {**outcome, "scores": scores(f"runs/{name}")}
    os.remove("sparse.safetensors")
    sfd("export runs/net --out half.safetensors --half")
    expected["half"] = {"scores": scores("half.safetensors")}
    expected["threshold"] = round(float(np.median(expected["net"]["scores"])), 3)
    expected["eval"] = sfd(f"eval data --model runs/net --threshold {expected['threshold']}")
    expected["experiment"] = sfd("experiment table.toml --data data")

    shutil.copytree("runs/net", "resumed")
    expected["resumed"] = sfd("train net.toml --out resumed --resume --set epochs=3")
    shutil.rmtree("resumed")
    Path("expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    program, out = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        os.chdir(folder)
        write_all()
        # TensorBoard's files are never read back, and carry the host's name.
        for path in sorted(path for path in Path().rglob("*") if path.is_file() and path.parent.name != "events"):
            archive.write(path)
