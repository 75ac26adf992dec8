"""Labels a large file, or a folder of adjacent ones, on a Dask cluster whose workers all see it and the output."""

import argparse

from dask.distributed import Client

import sfdnet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles")
    parser.add_argument("out")
    parser.add_argument("--threshold", type=float)
    parser.add_argument("--scheduler", help="its address; without it a local cluster is started")
    arguments = parser.parse_args()
    with Client(arguments.scheduler) if arguments.scheduler else Client(dashboard_address=None) as client:
        outputs = sfdnet.detect_tiles(arguments.tiles, arguments.out, client=client, threshold=arguments.threshold)
    print(*outputs, sep="\n")


if __name__ == "__main__":
    main()
