"""Optimisers, and the arithmetic that suits this machine."""

from collections import defaultdict
from typing import Any

import torch

_FINE_TUNING_RATE = 1e-4
_ADAM_RATE, _MUON_RATE = 3e-3, 0.015
_MOMENTUM, _DECAY = 0.9, 0.05
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def best_device() -> str:
    accelerator = torch.accelerator.current_accelerator()
    return str(accelerator.type) if accelerator and torch.accelerator.is_available() else "cpu"


def has_fast_bfloat16(device: str) -> bool:
    """Where it is only emulated, it is many times slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


class Muon(torch.optim.Optimizer):  # type: ignore[misc]
    """Momentum with orthogonal updates (Jordan et al. 2024), for a new model's matrices.

    The one in torch takes a matrix at a time and always in bfloat16, which most CPUs lack.
    """

    def __init__(self, matrices: list[Any], dtype: Any) -> None:
        shapes = defaultdict(list)
        for matrix in matrices:
            shapes[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in shapes.values()], {"lr": _MUON_RATE})
        self._dtype = dtype

    def step(self) -> None:
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = self._orthogonal(gradients.lerp_(momentum, _MOMENTUM))
            rows, columns = matrices[0].shape
            rate = group["lr"] * max(1, rows / columns) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.data.mul_(1 - group["lr"] * _DECAY).sub_(update, alpha=rate)

    def _orthogonal(self, matrices: Any) -> Any:
        is_tall = matrices.shape[1] > matrices.shape[2]
        wide = matrices.mT if is_tall else matrices
        wide = (wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(self._dtype)
        a, b, c = _NEWTON_SCHULZ
        for _ in range(5):
            gram = wide @ wide.mT
            wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), wide, beta=a)
        return wide.mT if is_tall else wide


def optimisers(model: Any, *, fresh: bool, bfloat16: bool) -> list[Any]:
    learning = {name: p for name, p in model.named_parameters() if p.requires_grad}
    if not fresh:
        return [torch.optim.AdamW(learning.values(), _FINE_TUNING_RATE)]
    inner = {name for name, p in learning.items() if ".layer" in name and p.ndim == 2}
    rest = [p for name, p in learning.items() if name not in inner]
    return [
        Muon(
            [learning[name] for name in sorted(inner)], torch.bfloat16 if bfloat16 else torch.float
        ),
        torch.optim.AdamW(rest, _ADAM_RATE, (0.9, 0.98), fused=True),
    ]
