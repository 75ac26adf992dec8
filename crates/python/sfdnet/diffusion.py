"""Stable Diffusion as the plug-in of SDS-Complete. It needs the extra `sfdnet[diffusion]`."""

import os
from typing import Any

from ._arrays import Singles
from ._files import AnyPath

try:
    import diffusers
    import torch
    import transformers
except ImportError as error:
    raise ImportError(f"{error.name} is missing; pip install 'sfdnet[diffusion]'") from error

NOISE_LEVELS = (0.02, 0.98)
"""The shares of the model's schedule between which the noise is drawn."""


class StableDiffusion:
    """Version 1 or 2 in the layout of `diffusers`, by its hub name or folder, and on PyTorch's GPU if there is one."""

    def __init__(self, model: AnyPath, device: str | None = None) -> None:
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))

        def part(kind: Any, folder: str, **options: object) -> Any:
            return kind.from_pretrained(os.fspath(model), subfolder=folder, **options)

        def network(kind: Any, folder: str, **options: object) -> Any:
            return part(kind, folder, **options).to(self.device).float().eval().requires_grad_(False)

        transformers.logging.disable_progress_bar()
        try:
            self.schedule = part(diffusers.DDPMScheduler, "scheduler")
        except OSError as error:
            raise OSError("it is neither a folder of Stable Diffusion, nor a model that the hub gives") from error
        self.tokenizer = part(transformers.CLIPTokenizer, "tokenizer")
        self.text_encoder = network(transformers.CLIPTextModel, "text_encoder")
        self.vae = network(diffusers.AutoencoderKL, "vae", low_cpu_mem_usage=False)
        self.unet = network(diffusers.UNet2DConditionModel, "unet", low_cpu_mem_usage=False)
        if self.unet.config.addition_embed_type or self.unet.config.in_channels != self.vae.config.latent_channels:
            raise ValueError("it needs more than a prompt; use a text-to-image model of Stable Diffusion 1 or 2")
        self.side = self.unet.config.sample_size * 2 ** (len(self.vae.config.block_out_channels) - 1)
        self.texts: dict[str, torch.Tensor] = {}

    def embedded(self, prompt: str) -> torch.Tensor:
        """The empty text and the prompt, `[2, tokens, width]`."""
        if prompt not in self.texts:
            tokens = self.tokenizer(["", prompt], padding="max_length", truncation=True, return_tensors="pt")
            self.texts[prompt] = self.text_encoder(tokens.input_ids.to(self.device))[0]
        return self.texts[prompt]

    def __call__(self, render: Singles, prompt: str, guidance: float, seed: int) -> Singles:
        """The gradient of the score distillation loss for a render of `[side, side, 3]`, from 0 to 1."""
        random = torch.Generator().manual_seed(seed)
        low, high = (int(share * len(self.schedule)) for share in NOISE_LEVELS)
        level = torch.randint(low, high + 1, [1], generator=random)
        kept = float(self.schedule.alphas_cumprod[level])

        with torch.enable_grad():
            pixels = torch.tensor(render, device=self.device, requires_grad=True)
            image = torch.nn.functional.interpolate(pixels.permute(2, 0, 1)[None], self.side, mode="bilinear")
            latents = self.vae.encode(2 * image - 1).latent_dist.sample(random) * self.vae.config.scaling_factor

        with torch.no_grad(), torch.autocast("cuda", enabled=self.device.type == "cuda"):
            noise = torch.randn(latents.shape, generator=random).to(self.device)
            noisy = kept**0.5 * latents + (1 - kept) ** 0.5 * noise
            said = self.unet(torch.cat([noisy, noisy]), level.to(self.device), self.embedded(prompt)).sample.float()
        if self.schedule.config.prediction_type == "v_prediction":
            said = kept**0.5 * said + (1 - kept) ** 0.5 * noisy
        empty, prompted = said.chunk(2)
        pull = (1 - kept) * (prompted + guidance * (prompted - empty) - noise)
        return torch.autograd.grad(latents, pixels, pull)[0].cpu().numpy()
