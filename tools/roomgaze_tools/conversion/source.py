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
from roomgaze.perception.vision.models import OUTPUTS, Contract
from roomgaze_tools.networks import CONTRACTS, answer
from roomgaze_tools.train.checkpoint import Checkpoint, read_tensors


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # in the manifest
    contract: Contract
    outputs: list[str]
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
            contract, outputs = _contract(network, str(path))
            name = (
                contract if contract in ("detector", "pose") else checkpoint.network
            )  # as the roles have them
            return cls(path, name, contract, outputs, network, recipe)
        weights, network = read_tensors(path), _build(factory)
        try:
            network.load_state_dict(weights.get("weights") or weights.get("state_dict") or weights)
        except (RuntimeError, TypeError, AttributeError) as error:
            reason = str(error).splitlines()[-1].strip()[:200]
            raise InputError(
                f"{path}: not the weights of {factory}: {reason} Save its state_dict()."
            ) from None
        contract, outputs = _contract(network, factory)
        return cls(path, contract, contract, outputs, network, {"network": factory})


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


def _contract(network: nn.Module, place: str) -> tuple[Contract, list[str]]:
    """The contract that it meets, and which of its outputs it has."""
    for name, contract in CONTRACTS.items():
        with suppress(RuntimeError, ValueError, AttributeError):
            *shape, channels = answer(network, np.zeros((2, *contract.input_shape))).shape
            if shape == [2, *contract.output_px] and channels in OUTPUTS[name].values():
                return name, [output for output, end in OUTPUTS[name].items() if end <= channels]
    wanted = ", or ".join(f"{each.torch_shapes} as a {name} network" for name, each in CONTRACTS.items())
    raise InputError(f"{place}: the network meets no contract. It must take {wanted}.")
