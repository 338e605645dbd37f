"""Checkpoints: tensors and plain values only, so loading one never runs code."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from roomgaze.core.errors import InputError
from roomgaze_tools.finder import Finder
from roomgaze_tools.networks import NETWORKS


@dataclass(frozen=True)
class Checkpoint:
    network: str  # a key of NETWORKS
    weights: dict[str, torch.Tensor]
    recipe: dict[str, Any]
    progress: dict[str, Any] | None = None  # of an unfinished run: its step and its optimizers

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = read_tensors(path)
        try:
            checkpoint = cls(**saved)
            checkpoint.build()
        except (RuntimeError, TypeError, KeyError):
            raise InputError(
                f"{path}: not from roomgaze-tools train. For your own network, add --network MODULE:FACTORY."
            ) from None
        return checkpoint

    @classmethod
    def resume(cls, path: Path, network: str, recipe: dict[str, Any], base: Self | None = None) -> Self:
        """The unfinished run in `path`, or else a new one, which starts from `base` if there is one."""
        torch.manual_seed(recipe["seed"])
        start = cls.load(path) if path.exists() else cls(network, _first_weights(network, base), recipe, {})
        if start.progress is None or (start.network, start.recipe) != (network, recipe):
            raise InputError(
                f"{path}: it holds a finished or different run. Choose another --out, or delete it."
            )
        return start

    def finished(self) -> Self:
        """With its kernels in half precision, which is far finer than int8."""
        weights = {key: value.half() if value.ndim == 4 else value for key, value in self.weights.items()}
        return type(self)(self.network, weights, self.recipe)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        torch.save(vars(self), partial)
        partial.replace(path)

    def build(self) -> nn.Module:
        network = NETWORKS[self.network](len(list(self.weights.values())[-1]))
        network.load_state_dict(self.weights)
        return network.eval()


def _first_weights(name: str, base: Checkpoint | None) -> dict[str, torch.Tensor]:
    network = NETWORKS[name]()
    if base is None:
        if isinstance(network, Finder):
            network.load_imagenet()
    elif base.network != name:
        raise InputError(f"--start: it holds a {base.network} network. Give a checkpoint of {name}.")
    else:
        for key, weight in network.state_dict().items():  # outputs that the base lacks stay random
            weight[tuple(map(slice, base.weights[key].shape))] = base.weights[key]
    return network.state_dict()


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_arithmetic() -> torch.autocast:
    """bfloat16 doubles the speed where the processor has it, and is far slower where it has not."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def read_tensors(path: Path) -> dict[str, Any]:
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Name a checkpoint, as from roomgaze-tools train."
        ) from None
    except (pickle.UnpicklingError, EOFError, RuntimeError, TypeError, ValueError, LookupError):
        raise InputError(
            f"{path}: not a file of weights alone. Save a state_dict(), as roomgaze-tools train does."
        ) from None
