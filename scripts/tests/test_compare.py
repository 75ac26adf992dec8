"""`sfd compare` and the STEP reader, on parts that OpenCascade makes."""

import csv
import json
import os
import subprocess
from pathlib import Path

import check
import made
import numpy as np
import pytest
from OCP.BRep import BRep_Builder
from OCP.BRepAlgoAPI import BRepAlgoAPI_Common
from OCP.BRepPrimAPI import BRepPrimAPI_MakeCone, BRepPrimAPI_MakeSphere, BRepPrimAPI_MakeTorus
from OCP.gp import gp_Ax1, gp_Dir, gp_Pnt, gp_Trsf
from OCP.Interface import Interface_Static
from OCP.STEPControl import STEPControl_Writer
from OCP.TopAbs import TopAbs_FACE
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS_Compound
from PIL import Image


def run(*arguments):
    return subprocess.run([os.environ["SFD"], *map(str, arguments)], capture_output=True, text=True, check=False)


def test_each_defect_is_measured_and_nothing_else_fails(tmp_path):
    found, others = check.measure_defects(tmp_path, 0)
    assert abs(found - [0.3, 0.1, 0.2, 0.3, 0.3]).max() < 0.02 and others == []


def test_units_statuses_and_files(sfd):
    points = made.scan(made.block(raised=0.2), 0, spacing=0.8)
    metres = made.posed(points, 0) / 1000
    files = made.write_pair(made.block(), metres)
    refused = run("compare", *files, "--out", "out.npy")
    assert refused.returncode == 1 and "--unit" in refused.stderr and not Path("out.npy").exists()

    outputs = ["--out", "out.npy", "--out", "out.png", "--report", "report.csv", "--report", "report.json"]
    failed = run("compare", *files, "--unit", "m", "--tolerance", 0.08, *outputs)
    assert failed.returncode == 3 and "FAIL" in failed.stdout and "error" not in failed.stderr
    report, rows = json.loads(Path("report.json").read_text()), np.load("out.npy")
    moved = np.c_[metres, np.ones(len(metres))] @ np.array(report["transform"])[:3].T
    assert abs(moved - points).max() < 0.03 and np.allclose(moved[:, 0], rows["x"])
    assert np.isclose(report["mean"], rows["deviation"][rows["nominal_face"] >= 0].mean())
    table = list(csv.DictReader(Path("report.csv").read_text().splitlines()))
    diameters = [float(row["measured"]) for row in table if row["figure"] == "diameter"]
    assert np.allclose(sorted(diameters), [8, 10, 12], atol=0.02)
    bar = np.asarray(Image.open("out.png")).astype(int)[[140, 450, 760], 1055]
    assert list(bar.argmax(1)) == [0, 1, 2]

    again = ["compare", "out.npy", "part.step", "--align", "none", "--json"]
    assert json.loads(sfd(*again))["passed"] is None and json.loads(sfd(*again, "--tolerance", "0.3"))["passed"]
    assert "replace the input" in run(*again, "--out", "out.npy").stderr


def assembly():
    """Two placed copies of a nut, whose chamfer cuts its flats in hyperbolas, with a ball and a ring."""
    nut = BRepAlgoAPI_Common(made.box((-5, -5, 0), (10, 10, 6)), BRepPrimAPI_MakeCone(10, 4, 6).Shape()).Shape()
    whole, builder = TopoDS_Compound(), BRep_Builder()
    builder.MakeCompound(whole)
    shapes = [nut, nut, BRepPrimAPI_MakeSphere(4).Shape(), BRepPrimAPI_MakeTorus(5, 2).Shape()]
    for number, shape in enumerate(shapes):
        turn = gp_Trsf()
        turn.SetRotation(gp_Ax1(gp_Pnt(20, 3, 0), gp_Dir(0, 1, 2)), 1.5 * number)
        builder.Add(whole, shape.Moved(TopLoc_Location(turn)))
    return whole


@pytest.mark.parametrize("unit", ["MM", "INCH"])
def test_an_assembly_is_read_in_millimetres_with_its_exact_faces(sfd, unit):
    shape = assembly()
    STEPControl_Writer()
    Interface_Static.SetCVal_s("write.step.unit", unit)
    try:
        made.write_step(shape, "part.step")
    finally:
        Interface_Static.SetCVal_s("write.step.unit", "MM")
    text = Path("part.step").read_text()
    assert "HYPERBOLA" in text and "NEXT_ASSEMBLY" in text and ("INCH" in text) == (unit == "INCH")
    mesh = made.meshed(shape, 0.01)
    points = mesh.sample(20_000) + np.random.default_rng(0).normal(0, 0.05, (20_000, 3))
    np.save("scan.npy", points)
    report = json.loads(sfd("compare", "scan.npy", "part.step", "--align", "none", "--out", "out.npy", "--json"))
    assert {face["kind"] for face in report["faces"]} == {"plane", "cone", "sphere", "torus"} and report[
        "unseen"
    ] < 0.01
    errors = abs(np.load("out.npy")["deviation"][:60] - [made.signed_distance(shape, point) for point in points[:60]])
    assert errors.max() < 0.003 and np.median(errors) < 1e-6


def test_a_file_that_is_not_whole_solids_is_refused(sfd):
    made.write_step(made.block(), "part.step")
    assert json.loads(sfd("faces", "part.step", "--out", "faces.json", "--json"))
    text = Path("part.step").read_text()
    first_face = text.split("CLOSED_SHELL('',(")[1].split(",")[0] + ","
    Path("open.step").write_text(text.replace("CLOSED_SHELL('',(" + first_face, "CLOSED_SHELL('',("))
    Path("short.step").write_text(text[: len(text) // 2])
    made.write_step(TopExp_Explorer(made.block(), TopAbs_FACE).Current(), "sheet.step")
    for name, reason in ("open", "enclose no solid"), ("short", "syntax"), ("sheet", "no inside"):
        result = run("info", f"{name}.step")
        assert result.returncode == 1 and reason in result.stderr and result.stderr.count("\n") == 1, result.stderr


def test_a_point_is_inside_solids_that_touch(sfd):
    whole, builder = TopoDS_Compound(), BRep_Builder()
    builder.MakeCompound(whole)
    for corner in (0, 0, 0), (10, 0, 0):
        builder.Add(whole, made.box(corner, (10, 10, 10)))
    points = made.meshed(made.box((0.2, 0.2, 0.2), (19.6, 9.6, 9.6))).sample(20_000, seed=0)
    sfd("compare", *made.write_pair(whole, points), "--align", "none", "--out", "out.npy")
    assert np.allclose(np.load("out.npy")["deviation"], -np.minimum(abs(points[:, 0] - 10), 0.2), atol=1e-6)
