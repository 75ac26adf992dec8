"""Shows that the prompt steers SDS-Complete: steer.py FOLDER

It trains a tiny captioned diffusion model into FOLDER, unless one is there, on renders of a square plate that lies on a
box or on a cylinder. Seen from above, the plate hides which. That view is then completed with each prompt.
"""

import sys
from pathlib import Path

import numpy as np
import torch
import transformers
import trimesh
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from torch import Tensor
from torch.nn.functional import mse_loss, normalize

import sfdnet
from pipelines import pipeline
from sfdnet.diffusion import StableDiffusion

PROMPTS = ["a box", "a cylinder"]
# The plate's diagonal is 1 and its middle is 0, so that these are the coordinates of SDS-Complete too.
HALF_SIDE, RADIUS, PLATE, HEIGHT, DISTANCE = 0.5**1.5, 0.27, 0.04, 0.5, 2.0
SIDE = 32
SETTINGS = {"fitting": 300, "steps": 250, "resolution": 24, "rays": 128, "samples": 16, "softness": 0.01}
SETTINGS |= {"rate": 5e-4, "guidance": 5, "distillation": 300}


def distance(at: Tensor, is_cylinder: Tensor) -> Tensor:
    square, z = at[..., :2].abs().amax(-1) - HALF_SIDE, at[..., 2]
    base = torch.where(is_cylinder, at[..., :2].norm(dim=-1) - RADIUS, square).maximum(z.maximum(-HEIGHT - z))
    return base.minimum(square.maximum(z.maximum(-PLATE - z)))


def renders(is_cylinder: Tensor) -> Tensor:
    """By sphere tracing, with the cameras and the lighting of SDS-Complete. `[count, 3, SIDE, SIDE]`, from -1 to 1."""
    count, kind = len(is_cylinder), is_cylinder[:, None]
    turn, rise = (torch.rand(2, count, 1) * torch.tensor([2 * np.pi, 1.55])[:, None, None]).unbind()
    back = torch.stack([turn.cos() * rise.cos(), turn.sin() * rise.cos(), rise.sin()], -1)
    right = torch.stack([-turn.sin(), turn.cos(), 0 * turn], -1)
    down, across = torch.cartesian_prod(*[0.75 * ((2 * torch.arange(SIDE) + 1) / SIDE - 1)] * 2).T[..., None]
    ways = normalize(right * across + right.cross(back, -1) * down - DISTANCE * back, dim=-1)
    at = DISTANCE * back + ways
    for _ in range(24):
        at = at + ways * distance(at, kind)[..., None].clamp(max=0.3)
    normals = normalize(
        torch.stack([distance(at + e, kind) - distance(at - e, kind) for e in 0.01 * torch.eye(3)], -1), dim=-1
    )
    light = normalize(back + torch.rand(count, 1, 3) - 0.5, dim=-1)
    style, shading = torch.rand(count, 1, 1), 0.1 + 0.9 * (normals * light).sum(-1, keepdim=True).relu()
    colours = torch.where(style < 0.6, 0.3 + 0.6 * torch.rand(count, 1, 1), 1) * torch.where(style < 0.2, 1, shading)
    pixels = torch.where(distance(at, kind)[..., None] < 0.01, colours, torch.rand(count, 1, 3))
    return 2 * pixels.mT.reshape(count, 3, SIDE, SIDE) - 1


def train(folder: Path) -> None:
    torch.manual_seed(0)
    model, kinds = pipeline("tiny", "v_prediction"), torch.arange(3072) % 2
    images = torch.cat([renders(part == 1) for part in kinds.split(128)])

    # Only the encoder is used. It learns to give a small copy of the picture, with little noise.
    small = torch.nn.functional.avg_pool2d(
        torch.cat([images, images.diff(dim=3, append=images[..., -1:]).mean(1, True)], 1), 4
    )
    optimizer = torch.optim.Adam(model.vae.parameters(), 3e-3)
    for rows in torch.randint(len(images), [200, 16]):
        said = model.vae.encode(images[rows]).latent_dist
        optimizer.zero_grad()
        (mse_loss(said.mean, small[rows]) + 0.01 * (said.logvar + 9).square().mean()).backward()
        optimizer.step()
    with torch.no_grad():
        latents = torch.cat([model.vae.encode(part).latent_dist.mean for part in images.split(128)])
        model.vae.register_to_config(scaling_factor=float(2 / latents.std()))
        latents *= model.vae.config.scaling_factor
        sides = ["front", "side", "back", "overhead"]
        captions = [f"{prompt}, {side} view" for prompt in PROMPTS for side in sides] + [""]
        texts = model.encode_prompt(captions, "cpu", 1, False)[0]

    steps, optimizer = 1500, torch.optim.Adam(model.unet.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps, pct_start=0.1)
    for rows in torch.randint(len(images), [steps, 24]):
        caption = torch.where(torch.rand(len(rows)) < 0.25, -1, 4 * kinds[rows] + torch.randint(4, rows.shape))
        noise, level = torch.randn_like(latents[rows]), torch.randint(1000, rows.shape)
        said = model.unet(model.scheduler.add_noise(latents[rows], noise, level), level, texts[caption]).sample
        optimizer.zero_grad()
        mse_loss(said, model.scheduler.get_velocity(latents[rows], noise, level)).backward()
        optimizer.step()
        schedule.step()
    model.save_pretrained(folder)


def distances(found: sfdnet.Completion) -> list[float]:
    """The Chamfer distance of a completion from the box, and from the plate on the cylinder."""
    random, ours = np.random.default_rng(0), trimesh.Trimesh(found.vertices, found.triangles).sample(10_000)

    def chamfer(is_cylinder: bool) -> float:
        at = torch.tensor(random.uniform([-0.4, -0.4, -0.55], [0.4, 0.4, 0.05], (600_000, 3)))
        truth: NDArray[np.float64] = at[distance(at, torch.tensor(is_cylinder)).abs() < 0.003].numpy()
        return float(cKDTree(ours).query(truth)[0].mean() + cKDTree(truth).query(ours)[0].mean()) / 2

    return [chamfer(False), chamfer(True)]


def main(folder: Path) -> None:
    # The tiny tokenizer cuts captions short, and would say so each time.
    transformers.logging.set_verbosity_error()
    if not folder.exists():
        train(folder)
    model, across = StableDiffusion(folder), np.linspace(-HALF_SIDE, HALF_SIDE, 60)
    plate = np.stack(np.meshgrid(across, across, [0]), -1).reshape(-1, 3)
    eye, floor = [0, -0.02, DISTANCE], [0, 0, 1, HEIGHT]
    print("from the box and the cylinder:", np.round(distances(sfdnet.complete(plate, viewpoint=eye, floor=floor)), 3))
    steered = 0
    for seed in range(5):
        ends = [
            distances(
                sfdnet.complete(
                    plate, viewpoint=eye, floor=floor, prompt=prompt, diffusion=model, settings=SETTINGS, seed=seed
                )
            )
            for prompt in PROMPTS
        ]
        steered += ends[0][0] < ends[0][1] and ends[1][1] < ends[1][0]
        print(f"seed {seed}: a box {np.round(ends[0], 3)}, a cylinder {np.round(ends[1], 3)}", flush=True)
    print(f"both prompts were followed with {steered} of 5 seeds")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
