"""OpenCascade opens the solids, finds them valid, and can cut them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh
from benchmark.score_solid import Part, judge, pieces
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut
from OCP.BRepFilletAPI import BRepFilletAPI_MakeFillet
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCone, BRepPrimAPI_MakeCylinder, BRepPrimAPI_MakeTorus
from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer
from OCP.TopAbs import TopAbs_EDGE, TopAbs_SHELL
from OCP.TopoDS import TopoDS


def block():
    return BRepPrimAPI_MakeBox(80, 50, 24).Shape()


def bored(start, way):
    drill = BRepPrimAPI_MakeCylinder(gp_Ax2(gp_Pnt(*start), gp_Dir(*way)), 9, 99)
    return BRepAlgoAPI_Cut(block(), drill.Shape()).Shape()


def rounded():
    fillets = BRepFilletAPI_MakeFillet(shape := block())
    for edge in pieces(shape, TopAbs_EDGE):
        fillets.Add(7.0, TopoDS.Edge(edge))
    return fillets.Shape()


SHAPES = {
    "plate": lambda: bored([40, 25, -9], [0, 0, 1]),
    "slanted": lambda: bored([28, 25, -19], [0.4, 0, 1]),
    "rounded": rounded,
    "cone": lambda: BRepPrimAPI_MakeCone(30, 0, 50).Shape(),
    "ring": lambda: BRepPrimAPI_MakeTorus(30, 10).Shape(),
    "hollow": lambda: BRepAlgoAPI_Cut(block(), BRepPrimAPI_MakeBox(gp_Pnt(9, 9, 6), 50, 30, 12).Shape()).Shape(),
}


def scan(name, noise=0.0):
    writer = STEPControl_Writer()
    writer.Transfer(SHAPES[name](), STEPControl_AsIs)
    writer.Write("true.step")
    points = trimesh.sample.sample_surface(Part("true.step").mesh, 25_000, seed=0)[0]
    return points + np.random.default_rng(0).normal(0, noise, points.shape)


@pytest.mark.parametrize("name", SHAPES)
def test_a_noisy_scan_gives_the_true_faces(sfd, name):
    np.save("scan.npy", scan(name, 0.05))
    sfd("solid", "scan.npy", "--out", "found.step")
    result = judge("found.step", "true.step")
    assert result["exact"] and result["cut"], result
    assert len(pieces(Part("found.step").shape, TopAbs_SHELL)) == 1 + (name == "hollow")


def test_a_cones_apex_is_a_bound_of_its_face_and_is_read_back(sfd):
    np.save("scan.npy", scan("cone", 0.05))
    sfd("solid", "scan.npy", "--out", "found.step")
    assert Path("found.step").read_text().count("VERTEX_LOOP") == 1
    sfd("compare", "scan.npy", "found.step", "--align", "none", "--tolerance", "0.2")


def test_a_free_form_face_is_valid_too(sfd):
    x, y, z = scan("plate").T
    np.save("scan.npy", np.c_[x, y, z * (1 + 0.15 * np.sin(x / 9) * np.cos(y / 11))])
    sfd("solid", "scan.npy", "--out", "found.step")
    found = Part("found.step")
    assert found.is_valid and found.takes_a_hole() and "Freeform" in found.kinds and len(found.faces) < 12


def test_every_format_holds_the_same_solid_in_its_unit(sfd):
    np.save("scan.npy", scan("plate") / 25.4)
    volume = (80 * 50 - np.pi * 81) * 24
    for extension, millimetres in [("stl", 25.4), ("obj", 25.4), ("ply", 25.4), ("glb", 1000)]:
        sfd("solid", "scan.npy", "--unit", "in", "--out", f"found.{extension}")
        mesh = trimesh.load(f"found.{extension}", force="mesh")
        assert mesh.is_watertight and mesh.volume * millimetres**3 == pytest.approx(volume, rel=1e-3), extension
    sfd("solid", "scan.npy", "--unit", "in", "--out", "found.step")
    assert judge("found.step", "true.step")["exact"]
    sfd("solid", "scan.npy", "--out", "found.json")
    found = json.loads(Path("found.json").read_text())
    radii = [edge["radius"] * 25.4 for edge in found["edges"] if edge["kind"] == "circle"]
    assert len(found["faces"]) == 7 and radii == pytest.approx([9, 9], abs=0.03)


def test_a_sheet_and_a_wrong_extension_are_refused_in_one_line(sfd):
    np.save("sheet.npy", np.random.default_rng(0).normal(0, [1, 1, 0], (5000, 3)))
    for out, words in [("found.step", "bound no volume"), ("found.iges", "written as .step")]:
        command = [os.environ["SFD"], "solid", "sheet.npy", "--quiet", "--out", out]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 1 and words in result.stderr and result.stderr.count("\n") == 1
        assert not Path(out).exists()


@pytest.mark.skipif("SFD_TEST_DATA" not in os.environ, reason="it needs the scanned objects")
def test_real_objects_give_valid_solids_of_few_faces(sfd):
    faces = {}
    for path in sorted(Path(os.environ["SFD_TEST_DATA"], "parts").glob("*.ply")):
        summary, found = json.loads(sfd("solid", path, "--out", "found.step", "--json")), Part("found.step")
        assert found.is_valid and summary["distance"]["p95"] < 0.01 * found.size, path.stem
        faces[path.stem] = len(found.faces)
    assert sum(count <= 100 for count in faces.values()) >= 7 and faces["wood_block"] <= 26, faces
    assert [faces[name] for name in ("b_marbles", "racquetball", "tennis_ball")] == [1, 1, 1]
