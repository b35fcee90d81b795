"""What every use of PyTorch here shares: the device, quiet loading, and batches of like length."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mlexp.errors import UserError
from mlexp.extras import require_extra


def device() -> Any:
    """A GPU if there is one, and otherwise the CPU."""
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_bfloat16() -> bool:
    """Whether the device multiplies 16-bit floats in hardware. Elsewhere they are slower than 32-bit ones."""
    import torch

    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device().type == "cpu" and cpu_has_bfloat16()


def cpu_has_bfloat16() -> bool:
    """The same for the CPU. It leaves any GPU alone, so the process can still fork."""
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def loading(name: str, purpose: str) -> Iterator[None]:
    """Load without progress bars or reports of unused weights. `purpose` completes "cannot be loaded"."""
    require_extra("deep", f"the network {name!r}")
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, KeyError, ImportError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"the network {name!r} cannot be loaded {purpose}: {reason}") from error
    finally:
        logging.set_verbosity(verbosity)


def batches_by_length(lengths: Sequence[int], most: int) -> Iterator[list[int]]:
    """Positions in batches whose lengths add up to `most`, padding included. The longest come first."""
    order = np.argsort(-np.asarray(lengths), kind="stable").tolist()
    start = 0
    while start < len(order):
        count = max(1, most // max(1, lengths[order[start]]))
        yield order[start : start + count]
        start += count
