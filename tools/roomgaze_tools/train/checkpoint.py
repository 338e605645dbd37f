"""Checkpoints: tensors and plain values only, so loading one never runs code."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import torch
from torch import nn

from roomgaze.core.errors import InputError
from roomgaze.perception.vision.declaration import Declaration
from roomgaze_tools.finder import Finder
from roomgaze_tools.networks import NETWORKS, own_network


@dataclass(frozen=True)
class Checkpoint:
    network: str  # a key of NETWORKS, or an engineer's "module:function"
    weights: dict[str, torch.Tensor]
    recipe: dict[str, Any]
    progress: dict[str, Any] | None = None  # of an unfinished run: its step and its optimizers
    declaration: dict[str, Any] | None = None  # of an engineer's network, as `model_dump` gives it

    @classmethod
    def load(cls, path: Path, factory: str | None = None) -> Self:
        """Only a `factory` that the engineer names is ever imported. The file may then be its weights."""
        saved = read_tensors(path)
        if factory and not {"network", "weights", "recipe"} <= saved.keys():
            held = [
                saved[key] for key in ("weights", "state_dict", "model_state_dict", "model") if key in saved
            ]
            saved = {"weights": held[0] if held else saved, "recipe": {}}
        elif not factory and ":" in (named := str(saved.get("network"))):
            raise InputError(f"{path}: it is built by {named}. To run that code, add --network {named}")
        try:
            saved["network"] = factory or saved["network"]
            checkpoint = cls(**saved)
            if not factory and checkpoint.network not in NETWORKS:
                raise KeyError(checkpoint.network)
            checkpoint.build()
        except (RuntimeError, TypeError, ValueError, LookupError, AttributeError) as error:
            reason = str(error).splitlines()[-1].strip()[:200]
            raise InputError(
                f"{path}: not the weights of {factory}: {reason} Save its state_dict()."
                if factory
                else f"{path}: not from roomgaze-tools train. For your own, add --network MODULE:FACTORY."
            ) from None
        return checkpoint

    @property
    def widths(self) -> tuple[int, ...]:
        """The channels of its hidden convolutions."""
        return tuple(len(each) for each in self.weights.values() if each.ndim == 4)[:-1]

    @property
    def declared(self) -> Declaration | None:
        return Declaration.model_validate(self.declaration) if self.declaration else None

    @classmethod
    def new(cls, network: str, seed: int) -> Self:
        """Untrained, but for the finder's backbone and whatever an engineer's factory loads."""
        torch.manual_seed(seed)
        built = NETWORKS[network]() if network in NETWORKS else own_network(network)
        if network == "finder":
            cast(Finder, built).load_imagenet()
        return cls(network, built.state_dict(), {})

    def with_all_outputs(self, seed: int) -> Self:
        """Those that an older network of ours lacks start at random."""
        if self.network not in NETWORKS:
            return self
        torch.manual_seed(seed)
        weights = self._architecture().state_dict()
        for key, weight in weights.items():
            weight[tuple(map(slice, self.weights[key].shape))] = self.weights[key]
        return replace(self, weights=weights)

    def resumed(self, path: Path) -> Self:
        """This run as far as it got in `path`, if that exists."""
        if not path.exists():
            return replace(self, progress=None)
        saved, same = read_tensors(path), ("network", "recipe", "declaration")
        if not saved.get("progress") or any(saved.get(key) != getattr(self, key) for key in same):
            raise InputError(
                f"{path}: it holds a finished or different run. Choose another --out, or delete it."
            )
        return type(self)(**saved)

    def finished(self) -> Self:
        """With its kernels in half precision, which is far finer than int8."""
        weights = {key: value.half() if value.ndim == 4 else value for key, value in self.weights.items()}
        return replace(self, weights=weights, progress=None)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        torch.save(vars(self), partial)
        partial.replace(path)

    def build(self) -> nn.Module:
        if self.network in NETWORKS:
            network = self._architecture(len(list(self.weights.values())[-1]))
        else:
            network = own_network(self.network)
        network.load_state_dict(self.weights)
        return network.eval()

    def _architecture(self, *outputs: int) -> nn.Module:
        """One of ours. A pose network is as wide as its weights."""
        if self.network != "pose":
            return NETWORKS[self.network](*outputs)
        return NETWORKS["pose"](*outputs, widths=self.widths)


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
