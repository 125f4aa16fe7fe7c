"""How networks are run on each kind of device."""

import torch

BATCH_FRAMES = {"cpu": 2_000, "cuda": 32_000}  # in one batch of inference


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on the GPUs that have it."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)
