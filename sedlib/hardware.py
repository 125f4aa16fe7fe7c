"""How networks are run on each kind of device."""

import torch

BATCH_FRAMES = {"cpu": 2_000, "cuda": 32_000}  # in one batch of inference


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it."""
    if device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        enabled = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)
