import json
import subprocess
import sys

import numpy as np
import pytest

import sfdnet


def block():
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (12_000, 3))
    points[np.arange(12_000), random.integers(3, size=12_000)] = random.choice([-1, 1], 12_000)
    return points * [10, 8, 6]


def test_a_block_is_the_command_s_solid(tmp_path):
    np.save(tmp_path / "block.npy", points := block())
    found = sfdnet.solid(points, out=tmp_path / "own.step", unit="cm")
    assert (len(found.vertices), len(found.edges), len(found.faces), found.unseen) == (8, 12, 6, 0)
    assert found.volume == pytest.approx(20 * 16 * 12) and found.edges[0]["points"].shape == (2, 3)
    assert np.linalg.det(found.mesh_vertices[found.triangles]).sum() / 6 == pytest.approx(found.volume)
    assert found.bodies == [[list(range(6))]] and set(found.triangle_faces) == set(range(6))

    command = [sys.executable, "-m", "sfdnet", "solid", "block.npy", "--unit", "cm", "--out", "block.step"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "own.step").read_bytes() == (tmp_path / "block.step").read_bytes()
    sfdnet.solid(points, detection=sfdnet.detect(points)).write(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text())["volume"] == found.volume


def test_what_cannot_be_a_solid_is_refused():
    for points, arguments, words in [
        (block() * [1, 1, 0], {}, "no volume"),
        (block(), {"out": "block.iges"}, "written as"),
        (block(), {"unit": "ell"}, "unit must be"),
    ]:
        with pytest.raises(ValueError, match=words):
            sfdnet.solid(points, **arguments)
