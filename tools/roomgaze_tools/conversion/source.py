"""A torch network to convert or to verify against: one of ours, or an engineer's own."""

import pkgutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import nn

from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Contract
from roomgaze_tools.networks import CONTRACTS, answer
from roomgaze_tools.train.checkpoint import Checkpoint, read_tensors


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # in the manifest
    contract: Contract
    network: nn.Module
    recipe: dict[str, Any]

    @classmethod
    def load(cls, path: Path, factory: str | None = None) -> Self:
        """With a `module:factory`, the file is that network's state_dict."""
        if factory is None:
            checkpoint = Checkpoint.load(path)
            network = checkpoint.build()
            recipe = checkpoint.recipe | (
                {"stopped_at": checkpoint.progress["step"]} if checkpoint.progress else {}
            )
            return cls(path, checkpoint.network, _contract(network, str(path)), network, recipe)
        weights, network = read_tensors(path), _build(factory)
        try:
            network.load_state_dict(weights.get("weights") or weights.get("state_dict") or weights)
        except (RuntimeError, TypeError, AttributeError) as error:
            reason = str(error).splitlines()[-1].strip()[:200]
            raise InputError(
                f"{path}: not the weights of {factory}: {reason} Save its state_dict()."
            ) from None
        contract = _contract(network, factory)
        return cls(path, contract, contract, network, {"network": factory})


def _build(factory: str) -> nn.Module:
    sys.path.append(str(Path.cwd()))
    try:
        network = pkgutil.resolve_name(factory)()
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"--network {factory}: {error}. Give module:function, importable from here."
        ) from None
    if not isinstance(network, nn.Module):
        raise InputError(f"--network {factory}: it returns no torch.nn.Module. Make it return one.")
    return network.eval()


def _contract(network: nn.Module, place: str) -> Contract:
    for name, contract in CONTRACTS.items():
        with suppress(RuntimeError, ValueError, AttributeError):
            if answer(network, np.zeros((2, *contract.input_shape))).shape == (2, *contract.output_shape):
                return name
    wanted = ", or ".join(f"{each.torch_shapes} as a {name} network" for name, each in CONTRACTS.items())
    raise InputError(f"{place}: the network meets no contract. It must take {wanted}.")
