"""The true faces and corners of the model that Gmsh has meshed, for `step_to_mesh.py --faces`."""

from __future__ import annotations

import math
from collections import defaultdict

import gmsh  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np

TRIANGLE = 2
KINDS = {"Plane": "plane", "Cylinder": "cylinder", "Cone": "cone", "Sphere": "sphere", "Torus": "torus"}


def kind(face: int) -> str:
    """By its geometry, since STEP may store a plane, a cylinder, a cone or a sphere as a spline or a sweep."""
    if named := KINDS.get(gmsh.model.getType(2, face)):
        return named
    places = gmsh.model.mesh.getNodes(2, face, includeBoundary=True)[2].reshape(-1, 2)
    places = places[:: len(places) // 50 + 1].ravel()
    if len(places) == 0:
        return "freeform"
    low, high = np.sort(np.abs(gmsh.model.getPrincipalCurvatures(face, places)[:2]), 0)
    normals, bend = np.reshape(gmsh.model.getNormal(face, places), (-1, 3)), np.median(high)
    slopes = normals @ np.linalg.svd(normals - normals.mean(0))[2][2]
    is_even, is_ruled = np.ptp(high) < 0.01 * bend, low.max() < 0.001 * bend
    tests = {
        "plane": np.ptp(normals, axis=0).max() < 1e-4,
        "cylinder": is_ruled and is_even,
        "cone": is_ruled and np.ptp(slopes) < 1e-4 and abs(slopes[0]) > 0.01,
        "sphere": is_even and np.ptp(np.r_[low, high]) < 0.01 * bend,
    }
    return next((name for name, holds in tests.items() if holds), "freeform")


def across(curve: int, faces: list[int]) -> tuple[float, bool]:
    """The turn of the normal across a curve in degrees, and whether the curvatures agree."""
    (low,), (high,) = gmsh.model.getParametrizationBounds(1, curve)
    sides = [
        (face, gmsh.model.reparametrizeOnSurface(1, curve, np.linspace(low, high, 5)[1:-1], face)) for face in faces
    ]
    a, b = (np.reshape(gmsh.model.getNormal(*side), (-1, 3)) for side in sides)
    bend, other = (np.sort(np.abs(gmsh.model.getPrincipalCurvatures(*side)[:2]), 0) for side in sides)
    return np.degrees(np.arccos((a * b).sum(1).clip(-1, 1))).max(), np.allclose(bend, other, rtol=1e-3, atol=1e-7)


def corners(creases: list[int]) -> list[tuple[float, ...]]:
    """Where a crease ends, three meet, or one turns by over 30 degrees."""
    leaving = defaultdict(list)
    for curve in creases:
        # Curves that share a vertex end only near it.
        vertices = [tuple(gmsh.model.getValue(0, vertex, [])) for vertex in gmsh.model.getAdjacencies(1, curve)[1]]
        for sign, end in zip((1, -1), gmsh.model.getParametrizationBounds(1, curve)):
            way = sign * gmsh.model.getDerivative(1, curve, end)
            place = vertices[np.linalg.norm(vertices - gmsh.model.getValue(1, curve, end), axis=1).argmin()]
            leaving[place].append(way / max(float(np.linalg.norm(way)), 1e-30))
    return [at for at, ways in leaving.items() if len(ways) != 2 or -ways[0] @ ways[1] < math.cos(math.radians(30))]


def truth() -> dict[str, object]:
    """The meshed model's faces and corners. Faces that go on with the same kind, normal and curvature are one."""
    kinds = {face: kind(face) for _, face in gmsh.model.getEntities(2)}
    first, creases = {face: face for face in kinds}, []
    for _, curve in gmsh.model.getEntities(1):
        pair = sorted({int(face) for face in gmsh.model.getAdjacencies(1, curve)[0]})
        if len(pair) == 2:
            turn, is_alike = across(curve, pair)
            if 18 < turn < 178:
                creases.append(curve)
            elif turn < 0.5 and is_alike and kinds[pair[0]] == kinds[pair[1]]:
                kept, dropped = sorted(first[face] for face in pair)
                first = {face: kept if own == dropped else own for face, own in first.items()}
    numbers = {face: number for number, face in enumerate(sorted(set(first.values())))}
    labels = [numbers[first[face]] for face in kinds for _ in gmsh.model.mesh.getElementsByType(TRIANGLE, face)[0]]
    return {"faces": {"kinds": [kinds[face] for face in numbers], "labels": labels}, "corners": corners(creases)}
