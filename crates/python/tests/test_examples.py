"""The package beside PyTorch, scikit-learn and Dask."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from dask.distributed import Client
from sklearn import metrics

import sfdnet

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_lgd_teaches_a_pytorch_model(sfd):
    sfd("prepare synthetic --out data --count 20 --points 4000 --noise none --sampling surface")
    label = np.concatenate([cloud["sharp"] for cloud in sfdnet.Dataset("data", "test")])
    printed = subprocess.check_output([sys.executable, EXAMPLES / "lgd_for_pytorch.py", "data"])
    assert float(printed.split()[-1]) > 10 + sfdnet.evaluate(np.ones(len(label)), label).f1, "better than always sharp"


def test_a_dataset_holds_the_prepared_clouds_with_their_lgd(sfd):
    sfd("prepare synthetic --out data --count 10 --points 900 --noise none,0.6")
    dataset = pickle.loads(pickle.dumps(sfdnet.Dataset("data", noise=0.6, variant="authors")))
    table, item = np.load(f"data/noise_medium/{dataset.ids[2]}.npy"), dataset[2]
    assert (item["sharp"] == table[:, -1]).all() and (item["lgd"] == sfdnet.lgd(table[:, :3], "authors")).all()
    assert np.linalg.norm(item["points"], axis=1).max() == pytest.approx(1)
    assert sfdnet.Dataset("data", size=2000)[0]["points"].shape == (2000, 3)
    with pytest.raises(ValueError, match="no noise level 1.2%"):
        sfdnet.Dataset("data", noise="large")


@pytest.mark.parametrize("seed", range(4))
def test_stored_and_evaluate_agree_with_scikit_learn(sfd, seed):
    random = np.random.default_rng(seed)
    truth = random.random(3000) < random.uniform(0.02, 0.6)
    scores = ((random.random(3000) + 0.3 * truth) / 1.3).round(seed + 1).astype(np.float32)
    sharp = scores > 0.5
    (plain, alarms), (misses, hits) = metrics.confusion_matrix(truth, sharp)
    expected = {
        "macro_f1": metrics.f1_score(truth, sharp, average="macro"),
        "macro_fpr": 1 - metrics.balanced_accuracy_score(truth, sharp),
        "precision": metrics.precision_score(truth, sharp),
        "recall": metrics.recall_score(truth, sharp),
        "f1": metrics.f1_score(truth, sharp),
        "iou": metrics.jaccard_score(truth, sharp),
        "mcc": metrics.matthews_corrcoef(truth, sharp),
        "fpr": alarms / (alarms + plain),
        "average_precision": metrics.average_precision_score(truth, scores),
    }
    Path("files").mkdir()
    for half in 0, 1:
        fields = {"label": truth[half::2], "sharp_score": scores[half::2]}
        sfdnet.write(f"files/{half}.ply", random.random((1500, 3)), fields)
    (row,) = json.loads(sfd("eval files --stored --json"))
    assert (row["counts"]["true_positives"], row["counts"]["false_negatives"]) == (hits, misses)
    for found in row, vars(sfdnet.evaluate(scores, truth)):
        assert {name: found[name] / 100 for name in expected} == pytest.approx(expected)


@pytest.fixture
def tiles(sfd):
    """A long and noisy roof, cut into twelve files in `tiles`. Gives the whole cloud's labels for each."""
    x, y, noise = np.random.default_rng(0).random((3, 150_000))
    roof = np.c_[6 * x, y, abs(y - 0.5) + 0.03 * noise]
    sharp, rows = sfdnet.detect(roof).sharp, {f"{tile:02}.ply": (12 * x).astype(int) == tile for tile in range(12)}
    Path("tiles").mkdir()
    for name, own in rows.items():
        sfdnet.write(f"tiles/{name}", roof[own])
    return {name: sharp[own] for name, own in rows.items()}


def test_tiles_get_the_commands_files_and_are_done_once(sfd, tiles):
    sfd("detect tiles --out command --adjacent")
    outputs = sfdnet.detect_tiles("tiles", "out")
    outputs[3].unlink()
    before = outputs[4].stat().st_mtime_ns
    subprocess.run([sys.executable, EXAMPLES / "tiles_on_dask.py", "tiles", "out"], check=True)
    assert outputs[4].stat().st_mtime_ns == before
    assert [name for name in tiles if Path("out", name).read_bytes() != Path("command", name).read_bytes()] == []
    with pytest.raises(FileExistsError, match="other tiles or settings"):
        sfdnet.detect_tiles("tiles", "out", threshold=0.9)


@pytest.mark.parametrize("command, out", [("detect", "out.laz"), ("curves", "out.json"), ("faces", "out.geojson")])
def test_a_cluster_that_loses_a_worker_gives_the_commands_output(sfd, command, out):
    x, y, noise = np.random.default_rng(0).random((3, 70_000))
    sfdnet.write("roof.laz", np.c_[30 * x, y, abs(y - 0.5) + 0.01 * noise].round(3), crs=25832)
    sfd(f"{command} roof.laz --out command-{out} --memory 1M")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client, ThreadPoolExecutor() as thread:
        victim, _ = client.run(os.getpid).values()
        work = thread.submit(getattr(sfdnet, f"{command}_tiles"), "roof.laz", out, client=client, memory="1M")
        while not (any(Path().glob(".*.tiles/*.findings")) or work.done()):
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)
        assert not work.done()
        work.result()
    assert Path(out).read_bytes() == Path(f"command-{out}").read_bytes()
    assert not any(Path().glob(".*"))


def test_a_call_that_was_cut_off_is_taken_up(tiles, monkeypatch):
    taken, take = [], sfdnet._tiles.Steps.take

    def failing_once(steps, step, arguments):
        taken.append((step, *arguments))
        if taken.count(("work_on", 2)) == 1 and taken[-1] == ("work_on", 2):
            raise KeyboardInterrupt
        if step == "write":
            assert first.stat().st_mtime_ns == made
        return take(steps, step, arguments)

    monkeypatch.setattr(sfdnet._tiles.Steps, "take", failing_once)
    with pytest.raises(KeyboardInterrupt):
        sfdnet.detect_tiles("tiles", "out", memory="20M")
    (first,) = Path("out").glob(".*.tiles/0.findings")
    made = first.stat().st_mtime_ns
    outputs = sfdnet.detect_tiles("tiles", "out", memory="20M")
    found = np.concatenate([sfdnet.read(output).fields["sharp"] for output in outputs]) == 1
    whole = np.concatenate(list(tiles.values()))
    assert (found & whole).sum() >= 0.99 * (found | whole).sum() > 1000
