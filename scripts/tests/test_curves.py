"""What `curves` writes opens in other libraries, and lies where its JSON says."""

import json
from pathlib import Path

import ezdxf
import numpy as np
import open3d
import pytest
from scipy.spatial.transform import Rotation

SURVEY = np.array([500_000.0, 5_000_000.0, 100.0])


def prism(outline, random):
    """Random points on a convex outline about the origin, drawn up by 12, one to a unit of area."""
    ends = np.roll(outline, -1, axis=0)
    lengths = np.linalg.norm(ends - outline, axis=1)
    areas = np.abs(outline[:, 0] * ends[:, 1] - outline[:, 1] * ends[:, 0]) / 2

    def on_outline(weights):
        sides = random.choice(len(outline), int(weights.sum()), p=weights / weights.sum())
        return outline[sides] + random.random((len(sides), 1)) * (ends - outline)[sides]

    wall, lids = on_outline(12 * lengths), on_outline(2 * areas)
    lids *= np.sqrt(random.random((len(lids), 1)))
    return np.r_[np.c_[wall, random.uniform(0, 12, len(wall))], np.c_[lids, random.choice([0, 12], len(lids))]]


@pytest.fixture(params=[(0, 0, 0), (0.5, -0.9, 2.0)], ids=["upright", "tilted"])
def expected(sfd, request):
    """Traces a cylinder, a D, an elliptic cylinder and an open sheet, in survey coordinates."""
    random = np.random.default_rng(0)
    turns = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    circle = np.c_[np.cos(turns), np.sin(turns)]
    outlines = [12 * circle, 18 * circle[circle[:, 0] < 0.5], [20, 12] * circle]
    bodies = [prism(outline, random) for outline in outlines] + [random.random((1600, 3)) * [40, 40, 0]]
    points = np.concatenate([body + [60 * number, 0, 0] for number, body in enumerate(bodies)])
    np.save("in.npy", Rotation.from_rotvec(request.param).apply(points) / 100 + SURVEY)
    sfd("curves", "in.npy", "--out", "out.json")
    return json.loads(Path("out.json").read_text())


def close(a, b):
    return np.allclose(a, b, rtol=0, atol=1e-7)


def test_ezdxf(sfd, expected):
    sfd("curves", "in.npy", "--out", "out.dxf")
    document = ezdxf.readfile("out.dxf")
    assert not document.audit().has_errors
    assert close(
        [point.dxf.location for point in document.query("POINT")], expected["corners"] + expected["boundary_corners"]
    )
    entities = [entity for entity in document.modelspace() if entity.dxftype() != "POINT"]
    assert {entity.dxftype() for entity in entities} == {"LINE", "ARC", "CIRCLE", "POLYLINE"}
    assert {entity.dxf.layer for entity in entities} == {"CREASES", "BOUNDARIES"}
    for entity, curve in zip(entities, expected["curves"], strict=True):
        points = curve["points"]
        assert entity.dxftype() == curve["kind"].upper()
        assert entity.dxf.layer == ("BOUNDARIES" if curve["boundary"] else "CREASES")
        if curve["kind"] == "line":
            assert close([entity.dxf.start, entity.dxf.end], points)
        elif curve["kind"] == "polyline":
            assert close(list(entity.points()), points) and entity.is_closed == curve["closed"]
        elif curve["kind"] == "arc":
            assert close(list(entity.vertices(entity.angles(len(points)))), points)
        else:
            ways = np.array(points) - np.array(entity.ocs().to_wcs(entity.dxf.center))
            assert close(np.linalg.norm(ways, axis=1), entity.dxf.radius)
            assert close(ways @ np.array(entity.dxf.extrusion), 0)


def test_open3d(sfd, expected):
    sfd("curves", "in.npy", "--out", "out.ply")
    lines = open3d.io.read_line_set("out.ply")
    runs = [curve["points"] + curve["points"][: curve["closed"]] for curve in expected["curves"]]
    segments = np.concatenate([np.stack([run[:-1], run[1:]], axis=1) for run in runs])
    assert np.array_equal(np.asarray(lines.points)[np.asarray(lines.lines)], segments)
