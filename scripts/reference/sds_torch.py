"""SDS-Complete's losses in PyTorch, written the usual way, to check Burn's gradients against."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import interpolate, mse_loss, normalize


def perceptron(tensors: list[Tensor], places: Tensor) -> Tensor:
    angles = torch.cat([places * 2**octave for octave in range(6)], -1)
    x = torch.cat([places, angles.sin(), angles.cos()], -1)
    for weight, bias in zip(tensors[:-2:2], tensors[1:-2:2], strict=True):
        x = (x @ weight + bias).relu()
    return x @ tensors[-2] + tensors[-1]


def with_gradient(tensors: list[Tensor], places: Tensor) -> tuple[Tensor, Tensor]:
    places = places.detach().requires_grad_()
    distance = perceptron(tensors, places)[:, 0]
    return distance, torch.autograd.grad(distance.sum(), places, create_graph=True)[0]


def trace(tensors: list[Tensor], rays: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """Each ray's opacity and depth."""
    eye, ways = torch.tensor(rays["eye"]), torch.tensor(rays["ways"])
    depths = torch.tensor(rays["depths"]).view(len(ways), -1)
    distance = perceptron(tensors, eye + depths[..., None] * ways[:, None])[..., 0]
    tail = 0.5 * torch.exp(-distance.abs() / rays["softness"])
    density = 100 * torch.where(distance > 0, tail, 1 - tail)
    passed = torch.exp(-density * depths.diff(append=depths[:, -1:]))
    stopped = (1 - passed) * torch.cat([torch.ones(len(ways), 1), passed[:, :-1]], 1).cumprod(1)
    return stopped.sum(1), (stopped * depths).sum(1)


def render(shape: list[Tensor], colour: list[Tensor], rays: dict[str, Any], lighting: dict[str, Any]) -> Tensor:
    opacity, depth = trace(shape, rays)
    places = torch.tensor(rays["eye"]) + torch.tensor(rays["ways"]) * (depth / (opacity + 1e-6)).detach()[:, None]
    colours = perceptron(colour, places).sigmoid() if lighting["is_coloured"] else torch.ones_like(places)
    if lighting["light"]:
        facing = normalize(with_gradient(shape, places)[1]) @ torch.tensor(lighting["light"])
        colours = colours * (0.1 + 0.9 * facing.relu())[:, None]
    side = round(len(places) ** 0.5)
    return torch.lerp(torch.tensor(lighting["background"]), colours, opacity[:, None]).T.reshape(1, 3, side, side)


def distillation(pipeline: Any, image: Tensor, prompt: str, seed: int) -> Tensor:
    """As a squared distance from a fixed target, with a whole `StableDiffusionPipeline`."""
    random = torch.Generator().manual_seed(seed)
    level = torch.randint(20, 981, [1], generator=random)
    image = interpolate(image, pipeline.unet.config.sample_size * pipeline.vae_scale_factor, mode="bilinear")
    latents = pipeline.vae.encode(2 * image - 1).latent_dist.sample(random) * pipeline.vae.config.scaling_factor
    with torch.no_grad():
        noise = torch.randn(latents.shape, generator=random)
        noisy = pipeline.scheduler.add_noise(latents, noise, level)
        prompted, empty = (
            pipeline.unet(noisy, level, text).sample for text in pipeline.encode_prompt(prompt, "cpu", 1, True)
        )
        target = latents - (1 - pipeline.scheduler.alphas_cumprod[level]) * (
            prompted + 100 * (prompted - empty) - noise
        )
    return mse_loss(latents, target, reduction="sum") / 2


def losses(tensors: list[Tensor], batch: dict[str, Any], pipeline: Any, prompt: str) -> dict[str, Tensor]:
    shape, colour = tensors[:10], tensors[10:]
    (at_seen, of_seen), (in_space, of_space) = (
        with_gradient(shape, torch.tensor(batch[key])) for key in ["seen", "space"]
    )
    opacity, depth = trace(shape, batch["sensor"])
    mask = torch.tensor(batch["mask"])
    image = render(shape, colour, batch["camera"], batch["lighting"])
    each = {
        "points": 1e5 * at_seen.abs().mean(),
        "mask": 1e5 * (opacity - mask).abs().mean(),
        "depth": 1e5 * mse_loss(depth[mask > 0], torch.tensor(batch["depths"])[mask > 0]),
        "floor": 1e5 * (-in_space[torch.tensor(batch["under_floor"]) > 0]).relu().sum(),
        "eikonal": 1e4 * ((of_seen.norm(dim=1) - 1).abs().mean() + (of_space.norm(dim=1) - 1).abs().mean()),
        "distillation": distillation(pipeline, image, f"{prompt}, {batch['side']}", batch["seed"]),
    }
    return each | {"total": torch.stack(list(each.values())).sum()}
