"""Labels a folder of adjacent tiles on a Dask cluster, whose workers all see the two folders."""

import argparse
from pathlib import Path

import numpy as np
from dask.distributed import Client
from numpy.typing import NDArray

import sfdnet

Box = NDArray[np.float64]


def bounds(tile: Path) -> Box:
    points = sfdnet.read(tile).points
    return np.array([np.nanmin(points, 0), np.nanmax(points, 0)])


def overlap(a: Box, b: Box) -> bool:
    return bool((a[0] <= b[1]).all() and (b[0] <= a[1]).all())


def label(
    detector: sfdnet.Detector, tile: Path, reach: Box, neighbours: list[Path], threshold: float | None, out: Path
) -> int:
    """The neighbours' points within `reach` are looked at too, so that a tile's edge is no boundary."""
    around = (
        other.points if other.used is None else other.points[other.used] for other in map(sfdnet.read, neighbours)
    )
    margin = [points[((reach[0] <= points) & (points <= reach[1])).all(1)] for points in around]
    cloud = sfdnet.read(tile)
    found = detector.detect(cloud, margin=np.vstack(margin) if margin else None, threshold=threshold, threads=1)
    sfdnet.write(out / tile.name, cloud, found.fields)
    return int(found.sharp.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--margin", type=float, required=True, help="about 100 spacings, in the cloud's units")
    parser.add_argument("--threshold", type=float, help="one for all tiles, in place of each tile's own")
    parser.add_argument("--scheduler", help="its address; without it a local cluster is started")
    arguments = parser.parse_args()
    tiles, out = sorted(arguments.tiles.resolve().glob("[!.]*")), arguments.out.resolve()
    out.mkdir()

    with Client(arguments.scheduler) if arguments.scheduler else Client(dashboard_address=None) as client:
        boxes = dict(zip(tiles, client.gather(client.map(bounds, tiles))))
        detector, futures = client.scatter(sfdnet.Detector(), broadcast=True), []
        for tile, box in boxes.items():
            reach = box + [[-arguments.margin], [arguments.margin]]
            neighbours = [other for other in tiles if other != tile and overlap(boxes[other], reach)]
            futures.append(client.submit(label, detector, tile, reach, neighbours, arguments.threshold, out))
        for tile, sharp in zip(tiles, client.gather(futures)):
            print(f"{tile.name}: {sharp} sharp points")


if __name__ == "__main__":
    main()
