"""Writes a pipeline in Stable Diffusion's layout with random weights: pipelines.py tiny|full FOLDER

`full` has the architecture of Stable Diffusion 2-base, and takes 2.6 GB.
"""

import string
import sys
from typing import Any

import torch
from diffusers import AutoencoderKL, DDPMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer


def pipeline(size: str, prediction: str = "epsilon") -> Any:
    def choose(tiny: Any, full: Any) -> Any:
        return {"tiny": tiny, "full": full}[size]

    letters = [letter + end for letter in string.ascii_lowercase + "," for end in ["", "</w>"]]
    vocabulary = {token: number for number, token in enumerate(["<|startoftext|>", "<|endoftext|>", *letters])}
    tokens, width = choose(16, 77), choose(32, 1024)
    text = CLIPTextConfig(
        vocab_size=choose(len(vocabulary), 49408),
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=choose(1, 23),
        num_attention_heads=choose(2, 16),
        max_position_embeddings=tokens,
        hidden_act="gelu",
        bos_token_id=0,
        eos_token_id=1,
        pad_token_id=1,
    )
    channels = choose([8, 8, 16], [128, 256, 512, 512])
    vae = AutoencoderKL(
        block_out_channels=channels,
        down_block_types=["DownEncoderBlock2D"] * len(channels),
        up_block_types=["UpDecoderBlock2D"] * len(channels),
        layers_per_block=choose(1, 2),
        norm_num_groups=choose(1, 32),
        mid_block_add_attention=choose(False, True),
        sample_size=choose(32, 512),
    )
    unet = UNet2DConditionModel(
        sample_size=choose(8, 64),
        block_out_channels=choose([32, 48], [320, 640, 1280, 1280]),
        down_block_types=choose(["DownBlock2D"] * 2, ["CrossAttnDownBlock2D"] * 3 + ["DownBlock2D"]),
        up_block_types=choose(["UpBlock2D"] * 2, ["UpBlock2D"] + ["CrossAttnUpBlock2D"] * 3),
        layers_per_block=choose(1, 2),
        attention_head_dim=choose(2, [5, 10, 20, 20]),
        norm_num_groups=choose(4, 32),
        cross_attention_dim=width,
        use_linear_projection=True,
    )
    schedule = DDPMScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        prediction_type=prediction,
        clip_sample=False,
        steps_offset=1,
    )
    tokenizer = CLIPTokenizer(vocabulary, [], model_max_length=tokens)
    return StableDiffusionPipeline(vae, CLIPTextModel(text).eval(), tokenizer, unet, schedule, None, None, None, False)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float16 if sys.argv[1] == "full" else torch.float32)
    pipeline(sys.argv[1]).save_pretrained(sys.argv[2])
