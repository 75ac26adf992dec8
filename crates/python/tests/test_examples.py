import subprocess
import sys
from pathlib import Path

import numpy as np

import sfdnet

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_lgd_teaches_a_pytorch_model(sfd):
    sfd("prepare synthetic --out data --count 3 --points 4000 --noise none --sampling surface")
    first = min(Path("data").glob("*/*.npy"))
    label = np.load(first)[:, -1]
    printed = subprocess.check_output([sys.executable, EXAMPLES / "lgd_for_pytorch.py", first, first])
    assert float(printed.split()[-1]) > 200 * label.sum() / (len(label) + label.sum()), "better than always sharp"


def test_tiles_on_a_local_cluster_get_the_whole_clouds_labels(points):
    Path("tiles").mkdir()
    halves = {"west.ply": points[:, 0] < 5e5 + 1, "east.ply": points[:, 0] >= 5e5 + 1}
    for name, rows in halves.items():
        sfdnet.write(f"tiles/{name}", points[rows])
    subprocess.run([sys.executable, EXAMPLES / "tiles_on_dask.py", "tiles", "out", "--margin", "3"], check=True)
    whole = sfdnet.detect(points)
    for name, rows in halves.items():
        fields = sfdnet.read(f"out/{name}").fields
        assert (fields["sharp"] == whole.sharp[rows]).all() and not fields["boundary"].any()
