"""Meshes, coordinate systems and folders give what the command gives."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

import sfdnet


def roof(cells):
    """The vertices and triangles of a gabled roof, wound upwards."""
    x, y = np.indices((cells + 1, cells + 1)).reshape(2, -1) * 60 / cells
    noise = np.random.default_rng(0).normal(0, 0.02 * (cells > 2), (len(x), 3))
    at = np.arange(len(x)).reshape(cells + 1, -1)[:-1, :-1].ravel()
    triangles = np.r_[np.c_[at, at + cells + 1, at + 1], np.c_[at + 1, at + cells + 1, at + cells + 2]]
    return (np.c_[x, y, -0.6 * abs(y - 30)] + noise).astype(np.float32), triangles


def write_meshes(vertices, triangles):
    rows = [" ".join(map(repr, vertex)) for vertex in vertices.tolist()]
    faces = [f"3 {a} {b} {c}" for a, b, c in triangles]
    Path("part.off").write_text("\n".join(["OFF", f"{len(rows)} {len(faces)} 0", *rows, *faces]))
    Path("part.obj").write_text(
        "\n".join([f"v {row}" for row in rows] + [f"f {a} {b} {c}" for a, b, c in triangles + 1])
    )
    facets = np.zeros(len(triangles), "3f4, (3,3)f4, u2")
    facets["f1"] = vertices[triangles]
    Path("part.stl").write_bytes(bytes(80) + struct.pack("<I", len(facets)) + facets.tobytes())
    gltf = {
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": triangles.size, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0}],
    }
    parts = (b"JSON", json.dumps(gltf).encode()), (b"BIN\0", vertices[triangles].tobytes())
    chunks = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in parts)
    Path("part.glb").write_bytes(b"glTF" + struct.pack("<II", 2, len(chunks) + 12) + chunks)
    sfdnet.write("part.ply", sfdnet.read("part.off", samples=None))


@pytest.mark.parametrize("cells, samples", [(60, "auto"), (60, 5000), (2, 5000)])
@pytest.mark.parametrize("name", ["part.ply", "part.stl", "part.obj", "part.off", "part.glb"])
def test_a_mesh_gives_the_commands_results(sfd, name, cells, samples):
    write_meshes(*roof(cells))
    flags = "" if samples == "auto" else f"--points {samples}"
    cloud = sfdnet.read(name, samples=samples)
    assert len(cloud) == (61 * 61 if samples == "auto" else 9 if (name, cells) == ("part.ply", 2) else samples)
    sfd(f"detect {name} --out command.ply {flags}")
    sfdnet.write("python.ply", cloud, sfdnet.detect(cloud).fields)
    sfd(f"curves {name} --out command.json {flags}")
    (ridge,) = [curve for curve in sfdnet.curves(cloud, out="python.json").curves if not curve.boundary]
    assert ridge.convex and ridge.angle_deg == pytest.approx(61.9, abs=0.5)
    for extension in "ply", "json":
        assert Path(f"python.{extension}").read_bytes() == Path(f"command.{extension}").read_bytes()


def test_samples_that_were_moved_forget_their_side(sfd):
    write_meshes(*roof(2))
    cloud = sfdnet.read("part.stl", samples=5000)
    # On its side, so that the sky does not tell either.
    cloud.points = cloud.points[:, [2, 0, 1]]
    assert [curve.convex for curve in sfdnet.curves(cloud, boundaries=False).curves] == [None]


def test_crs(sfd, points):
    with pytest.warns(UserWarning, match="--crs"):
        assert sfdnet.curves(points, out="none.geojson").crs is None
    sfd("curves box.npy --out command.geojson --crs EPSG:25832")
    sfdnet.curves(sfdnet.read("box.npy", crs="EPSG:25832"), out="read.geojson")
    assert "UTM zone 32N" in sfdnet.curves(points, out="array.geojson", crs=25832).crs
    assert len({Path(f"{name}.geojson").read_text() for name in ("command", "read", "array")}) == 1
    with pytest.raises(ValueError, match="degrees"):
        sfdnet.read("box.npy", crs=4326)


def test_an_array_in_single_precision_gets_the_readers_warning(points):
    with pytest.warns(UserWarning, match="single precision"):
        sfdnet.lgd(points.astype(np.float32))


def test_tiles_share_a_system_and_what_is_skipped_is_named(sfd, points):
    Path("tiles").mkdir()
    west = points[:, 0] < points[:, 0].mean()
    sfdnet.write("tiles/a.las", points[west], crs=25832)
    sfdnet.write("tiles/b.las", points[~west], crs=25833)
    with pytest.raises(ValueError, match="different coordinate systems"):
        sfdnet.detect_tiles("tiles", "refused")
    sfdnet.write("tiles/edge.laz", points[:0])
    Path("tiles/notes.pdf").touch()
    with pytest.warns(UserWarning) as caught:
        assert [path.name for path in sfdnet.detect_tiles("tiles", "out", crs=25832)] == ["a.las", "b.las"]
    assert all(name in " ".join(str(own.message) for own in caught) for name in ("edge.laz", "notes.pdf"))


def test_tiles_may_be_meshes(sfd):
    write_meshes(*roof(60))
    Path("tiles").mkdir()
    Path("part.stl").rename("tiles/part.stl")
    sfd("detect tiles --out command --adjacent")
    assert sfdnet.detect_tiles("tiles", "out")[0].read_bytes() == Path("command/part.ply").read_bytes()


def test_logits_need_a_threshold():
    with pytest.raises(ValueError, match="threshold"):
        sfdnet.evaluate([-4, -1], [0, 1])
    assert sfdnet.evaluate([-4, -1], [0, 1], threshold=-2).f1 == 100
