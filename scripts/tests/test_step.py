"""`sfd prepare step` on a part that Gmsh writes."""

import json
import sys
from pathlib import Path

import gmsh
import numpy as np
import step_faces


def test_a_drilled_block_has_its_edges_and_two_circles_and_a_damaged_file_is_skipped(sfd):
    Path("parts").mkdir()
    gmsh.initialize()
    cad = gmsh.model.occ
    cad.cut([(3, cad.addBox(0, 0, 0, 4, 3, 2))], [(3, cad.addCylinder(2, 1.5, -1, 0, 0, 4, 0.5))])
    cad.synchronize()
    gmsh.write("parts/block.step")
    gmsh.finalize()
    Path("parts/damaged.stp").write_text("ISO-10303-21;")

    flags = "--sampling", "surface", "--noise", "none", "--python", sys.executable, "--json"
    report = json.loads(sfd("prepare", "step", "parts", "--out", "set", *flags))
    assert (report["written"], [name for name, _ in report["skipped"]]) == (1, ["damaged"])
    creases = json.loads(Path("set/creases/block.json").read_text())
    length = np.linalg.norm(np.diff(creases["segments"], axis=1), axis=2).sum()
    assert len(creases["corners"]) == 8
    assert abs(length - 36 - 2 * np.pi) < 0.02

    faces, points = json.loads(Path("set/faces/block.json").read_text()), np.load("set/noise_none/block.npy")
    assert sorted(faces["kinds"]) == ["cylinder"] + ["plane"] * 6
    bore = points[np.array(faces["labels"]) == faces["kinds"].index("cylinder")]
    assert len(bore) > 500 and np.allclose(np.hypot(bore[:, 0] - 2, bore[:, 1] - 1.5), 0.5, atol=0.005)
    (row,) = json.loads(sfd("eval", "set/noise_none/block.npy", "--faces", "--json"))
    assert min(row["iou"], row["right_kind"], row["corners"]) > 99


def test_a_circle_has_no_corner_wherever_its_ends_are_rounded_to():
    gmsh.initialize()
    for step in range(10):
        gmsh.model.occ.addCylinder(20 * step, 0.0005 + step / 1000, 0, 0, 0, 4, 5)
    gmsh.model.occ.synchronize()
    corners = step_faces.truth()["corners"]
    gmsh.finalize()
    assert corners == []
