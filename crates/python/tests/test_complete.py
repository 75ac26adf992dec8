"""`sfdnet.complete`, its diffusion plug-in, and Burn's gradients against PyTorch's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import sfdnet
from sfdnet.diffusion import StableDiffusion

SCRIPTS = Path(__file__).parents[3] / "scripts"
sys.path += [str(SCRIPTS / "diffusion"), str(SCRIPTS / "reference")]
QUICK = {"fitting": 60, "steps": 2, "resolution": 8, "rays": 64, "samples": 8}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    from pipelines import pipeline

    torch.manual_seed(0)
    model, folder = pipeline("tiny"), tmp_path_factory.mktemp("tiny")
    model.save_pretrained(folder)
    return model, folder


@pytest.fixture
def ball(sfd):
    """Of radius 0.1 at a depth of 0.6, in `ball.png`."""
    v, u = (np.mgrid[:120, :160] - np.array([59.5, 79.5])[:, None, None]) / 200
    squares = u * u + v * v + 1
    with np.errstate(invalid="ignore"):
        depth = (0.6 - np.sqrt(0.36 - 0.35 * squares)) / squares
    Image.fromarray(np.nan_to_num(1e4 * depth).astype(np.uint16)).save("ball.png")
    return sfdnet.read("ball.png", intrinsics=[200, 200, 79.5, 59.5], depth_unit=1e-4)


def test_a_ball_is_completed_as_the_command_does_it(ball, sfd):
    found = sfdnet.complete(ball, out="ours.stl")
    assert np.array_equal(found.points[~found.inferred], ball.points[found.rows]) and found.floor is None
    assert found.points[found.inferred, 2].max() > 0.69
    sfd("complete ball.png --intrinsics 200,200,79.5,59.5 --depth-unit 1e-4 --out theirs.stl")
    assert Path("ours.stl").read_bytes() == Path("theirs.stl").read_bytes()
    assert sfdnet.complete(ball.points, viewpoint=[0, 0, 0], floor=[0, -1, 0, 0.1]).vertices[:, 1].max() < 0.1001


def test_a_floating_ball_is_round(ball):
    found = sfdnet.complete(ball)
    assert np.quantile(np.abs(np.linalg.norm(found.vertices - [0, 0, 0.6], axis=1) - 0.1), 0.95) < 0.006


def test_bad_input_is_refused(ball):
    for arguments, advice in [
        ({"points": ball.points}, "viewpoint"),
        ({"points": ball, "floor": [0, 0, 0, 1]}, "floor"),
        ({"points": ball, "prompt": "a ball"}, "go together"),
        ({"points": ball, "prompt": "a ball", "diffusion": lambda *_: [1.0], "settings": QUICK}, "one finite number"),
        ({"points": ball, "prompt": "a ball", "diffusion": lambda *_: 1 / 0, "settings": QUICK}, "division by zero"),
    ]:
        with pytest.raises(ValueError, match=advice):
            sfdnet.complete(**arguments)


def test_the_package_s_command_takes_a_model_s_folder(ball, tiny):
    line = [
        "complete",
        "ball.png",
        "--intrinsics",
        "200,200,79.5,59.5",
        "--out",
        "whole.glb",
        "--prompt",
        "ball",
        "--diffusion",
    ]
    changes = [f"--set={key}={value}" for key, value in QUICK.items()]
    subprocess.run([sys.executable, "-m", "sfdnet", *line, tiny[1], *changes], check=True)
    assert sorted(os.listdir()) == ["ball.png", "whole.glb"]


def test_each_loss_s_gradient_is_pytorch_s(tiny):
    from sds_torch import losses

    plug_in, lightings = StableDiffusion(tiny[1], "cpu"), set()
    program = Path(os.environ["SFD"]).parent / "examples/gradients"
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        for said in map(json.loads, child.stdout):
            if "pixels" in said:
                render = np.float32(said["pixels"]).reshape(said["side"], -1, 3)
                gradient = plug_in(render, said["prompt"], said["guidance"], said["seed"])
                print(gradient.ravel().tolist(), file=child.stdin, flush=True)
                continue
            tensors = [torch.tensor(values).view(shape).requires_grad_() for shape, values in said["weights"]]
            expected = losses(tensors, said["batch"], tiny[0], "a box")
            for (name, loss), ours in zip(expected.items(), said["gradients"], strict=True):
                theirs = torch.autograd.grad(loss, tensors, retain_graph=True, materialize_grads=True)
                theirs = torch.cat([part.ravel() for part in theirs])
                error = float((torch.tensor(ours) - theirs).norm() / theirs.norm())
                print(f"{name}: {error:.1e}")
                assert error < 0.01, name
            lighting = said["batch"]["lighting"]
            lightings.add((lighting["is_coloured"], lighting["light"] is None))
    assert child.returncode == 0 and len(lightings) == 3
