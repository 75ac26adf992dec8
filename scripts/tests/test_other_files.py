"""Other inputs of the kinds that once lost points, files, units or systems without a word."""

import json
import os
import subprocess
from pathlib import Path

import ezdxf
import geopandas
import laspy
import numpy as np
import pytest
import trimesh

SURVEY = np.array([500_000.0, 200_000.0, 100.0])


def run(*arguments):
    """The JSON result and the warnings."""
    done = subprocess.run(
        [os.environ["SFD"], *arguments, "--json", "--quiet"], capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout), done.stderr


def roof(kind):
    x, y = (np.random.default_rng(0).uniform(-1, 1, (6000, 2)) * [8, 5]).T
    z = {"hipped": 0.6 * np.minimum(8 - abs(x), 5 - abs(y)), "butterfly": 0.5 * abs(y)}[kind]
    return np.c_[x, y, z] + SURVEY


def code(path):
    return laspy.read(path).header.parse_crs().to_epsg()


@pytest.mark.parametrize("name, out", [("roof.ply", "out.geojson"), ("roof.las", "out.fgb")])
def test_any_file_without_a_system_warns_in_gis(sfd, name, out):
    np.save("roof.npy", roof("hipped"))
    sfd("lgd", "roof.npy", "--out", name)
    assert "--crs" in run("faces", name, "--out", out)[1]
    assert "--crs" not in run("faces", name, "--out", out, "--crs", "EPSG:2263")[1]
    assert geopandas.read_file(out).crs.to_epsg() == 2263


@pytest.mark.parametrize("kind, count", [("hipped", 4), ("butterfly", 2)])
def test_other_roofs_have_anticlockwise_rings(sfd, kind, count):
    np.save("roof.npy", roof(kind))
    sfd("faces", "roof.npy", "--out", "out.geojson", "--crs", "EPSG:25832")
    assert [own.exterior.is_ccw for own in geopandas.read_file("out.geojson").geometry] == [True] * count


@pytest.mark.parametrize(
    "command, crs, unit", [("curves", "EPSG:2222", 2), ("faces", "EPSG:2263", 21), ("curves", None, 0)]
)
def test_dxf_has_feet_or_no_unit(sfd, command, crs, unit):
    np.save("roof.npy", roof("butterfly"))
    sfd(command, "roof.npy", "--out", "out.dxf", *(["--crs", crs] if crs else []))
    assert ezdxf.readfile("out.dxf").header.get("$INSUNITS", 0) == unit


@pytest.mark.parametrize("clouds, markers", [(2, 1), (1, 3)])
def test_a_glb_keeps_its_clouds_beside_markers(sfd, box, clouds, markers):
    scene = trimesh.Scene()
    for index in range(markers):
        scene.add_geometry(
            trimesh.creation.box([0.02] * 3), transform=trimesh.transformations.translation_matrix([index, 0, 1])
        )
    for part in np.split(box[:4000], clouds):
        scene.add_geometry(trimesh.PointCloud(part), transform=trimesh.transformations.translation_matrix([0, 5, 0]))
    scene.export("scene.glb")
    sfd("detect", "scene.glb", "--out", "out.csv")
    found = np.genfromtxt("out.csv", delimiter=",", skip_header=1, usecols=(0, 1, 2))
    kept = found[found[:, 1] > 2] - [0, 5, 0]
    assert kept.shape == (4000, 3) and np.allclose(np.sort(kept, 0), np.sort(box[:4000], 0), atol=1e-5)


@pytest.mark.parametrize(
    "scan, beside",
    [
        ("000000.bin", {"times.txt": "0.0\n0.1\n0.2\n", "oxts/0.txt": "1 2 3\n"}),
        ("scan.npy", {"pose.txt": "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", "notes.md": "A box.\n"}),
    ],
)
def test_a_scan_is_labelled_and_what_lies_beside_it_is_named(sfd, box, scan, beside):
    for name, text in beside.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(text)
    rows = np.c_[10 * box[:2000], np.full(2000, 0.5)].astype("<f4")
    np.save(f"in/{scan}", rows) if scan.endswith(".npy") else rows.tofile(f"in/{scan}")
    _, warnings = run("detect", "in", "--out", "out")
    assert [path.stem for path in Path("out").iterdir()] == [Path(scan).stem]
    assert all(Path(name).parts[0] in warnings for name in beside), warnings


@pytest.mark.parametrize("source, target", [(None, 28992), (25833, 9793)])
def test_a_moved_cloud_has_the_targets_system_and_keypoints_their_inputs(sfd, box, source, target):
    x, y, z = box.T
    wedge = np.c_[x * (5 + 2 * y), 7 * y, z * (6 + 2 * (x + 1) ** 2)]
    for name, points, crs in [("source", wedge[:5000], source), ("target", wedge[5000:, [1, 2, 0]] + SURVEY, target)]:
        np.save("points.npy", points)
        sfd("lgd", "points.npy", "--out", f"{name}.laz", *(["--crs", str(crs)] if crs else []))
    sfd("register", "source.laz", "target.laz", "--out", "moved.las")
    assert code("moved.las") == target
    assert np.abs(laspy.read("moved.las").xyz - SURVEY - wedge[:5000, [1, 2, 0]]).max() < 0.2
    for method in "corners", "iss":
        sfd("keypoints", "target.laz", "--method", method, "--out", "keypoints.las")
        assert code("keypoints.las") == target


TWO_UNITS = [
    ("EPSG:25832+8050", 1, 0.3048, 6),
    ("EPSG:2222+5703", 0.3048, 1, 2),
    ("EPSG:2263+5703", 1200 / 3937, 1, 21),
]


@pytest.mark.parametrize("crs, flat, height, unit", TWO_UNITS)
def test_dxf_has_z_in_the_unit_that_it_states(sfd, crs, flat, height, unit):
    np.save("roof.npy", roof("butterfly") / [flat, flat, height])
    assert "unit" not in run("curves", "roof.npy", "--out", "out.dxf", "--crs", crs)[1]
    drawing = ezdxf.readfile("out.dxf")
    (valley,) = drawing.query('LINE[layer=="CREASES"]')
    tops = [line.dxf.start.z for line in drawing.query('LINE[layer=="BOUNDARIES"]')]
    assert drawing.header["$INSUNITS"] == unit
    assert np.allclose([valley.dxf.start.z * flat, max(tops) * flat], [100, 102.5], atol=0.05, rtol=0)


@pytest.mark.parametrize("crs, flat, height, unit", TWO_UNITS)
def test_a_lying_pipe_in_two_units_stays_round(sfd, crs, flat, height, unit):
    along, turn = np.random.default_rng(0).uniform(0, [6, 2 * np.pi], (8000, 2)).T
    np.save("pipe.npy", (np.c_[along, np.cos(turn), np.sin(turn)] + SURVEY) / [flat, flat, height])
    for name in "out.dxf", "out.obj", "out.json":
        sfd("faces", "pipe.npy", "--out", name, "--crs", crs)
    drawn = [list(at) for line in ezdxf.readfile("out.dxf").query("POLYLINE") for at in line.points()]
    loops = np.concatenate(json.loads(Path("out.json").read_text())["faces"][0]["loops"])
    meshed = trimesh.load_mesh("out.obj").vertices
    for places in np.multiply(drawn, flat), loops * [flat, flat, height], meshed * [flat, flat, height]:
        assert np.allclose(np.linalg.norm((places - SURVEY)[:, 1:], axis=1), 1, atol=0.02)


@pytest.mark.parametrize("crs, flat, height, unit", TWO_UNITS)
def test_a_completed_glb_is_in_metres(sfd, crs, flat, height, unit):
    u, v = np.mgrid[:1:50j, :1:50j].reshape(2, -1)
    sides = np.r_[np.c_[u, v, 0 * u + 1], np.c_[u, 0 * u, v], np.c_[0 * u + 1, u, v]] * [3, 2, 1.2]
    np.save("view.npy", sides / [flat, flat, height])
    eye = ",".join(map(str, np.divide([7, -5, 5], [flat, flat, height])))
    sfd("complete", "view.npy", "--viewpoint", eye, "--floor", "0,0,1,0", "--out", "whole.glb", "--crs", crs)
    assert np.allclose(trimesh.load_scene("whole.glb").extents, [3, 2, 1.2], atol=0.08)
