"""A model folder: int8 networks, and the manifest that says which does what."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError, model_validator

from roomgaze import bundled
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.perception.vision import maps
from roomgaze.perception.vision.crops import reframed
from roomgaze.perception.vision.declaration import Declaration
from roomgaze.perception.vision.pose import POSE, POSE_WITHOUT_TRUNK, CropNetwork, Poses, estimate_poses
from roomgaze.perception.vision.settings import NetworkSettings
from roomgaze.perception.vision.tflite import Network, runtime
from roomgaze.perception.vision.voit import VOIT

MANIFEST = "manifest.json"
CURE = "Reinstall roomgaze, or make the folder again with: roomgaze-tools convert"
# What a network is for. A "pose" network follows heads, and may read their yaw too. The hub runs no "turn".
Contract: TypeAlias = Literal["detector", "pose", "yaw", "turn"]
# A detector's outputs in their order, with the channels up to each. It may stop after the first.
DETECTOR_OUTPUTS = {"head": maps.CELLS * maps.HEAD_CHANNELS, "body": maps.CELLS * maps.POSTURE.stop}

Cut: TypeAlias = Callable[[int, float], Image]  # the same crops at this side in pixels, and widened so much
Loaded = TypeVar("Loaded", bound=Network)


class Entry(BaseModel):
    """One network. The hub reads the fields up to `sha256`; the others are for engineers."""

    contract: Contract
    outputs: list[str] = []  # of a detector; if none are listed, it has the first
    declaration: Declaration | None = None  # of a network for head crops
    batched: bool = True
    file: str
    sha256: str
    checkpoint: str
    checkpoint_sha256: str
    float_file: str | None = None  # what was quantized
    float_sha256: str | None = None
    recipe: dict[str, Any]

    @model_validator(mode="after")
    def _declared(self) -> Self:
        """The first release's folders declare nothing, and hold networks like the shipped ones."""
        usual = {"pose": POSE if "trunk" in self.outputs else POSE_WITHOUT_TRUNK, "yaw": VOIT}
        self.declaration = self.declaration or usual.get(self.contract)
        if self.contract == "pose" and not (self.declaration and self.declaration.head):
            raise ValueError("a pose network declares a head")
        return self


class Roles(BaseModel):
    """The name of the network that fills each role. One network may fill two."""

    detect: str = "detector"
    follow: str = "pose"
    yaw: str = "pose"


class Manifest(BaseModel):
    """A model folder's manifest.json."""

    format: Literal[1] = 1
    roles: Roles = Roles()
    networks: dict[str, Entry] = {}

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        try:
            return cls.model_validate_json(_read(path))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the file"
            raise InputError(f"{path}: damaged at {place}: {first['msg']}. {CURE}") from None


@dataclass(frozen=True)
class Models:
    """The loaded networks, by role."""

    detect: Network
    follow: CropNetwork  # is this a head, and where is its centre
    yaw: CropNetwork  # and the pitch and the trunk, if it declares them

    @classmethod
    def load(cls, folder: Path = bundled.MODELS, settings: NetworkSettings = NetworkSettings()) -> Self:
        manifest = Manifest.read(folder)
        roles, yaws = manifest.roles, [name for name, each in manifest.networks.items() if each.declaration]
        if settings.yaw and settings.yaw not in yaws:
            raise InputError(
                f'networks: yaw: {folder} has no such network as "{settings.yaw}". '
                f"Take yaw out, or name another that its {MANIFEST} declares."
            )

        def entry(name: str, *contracts: Contract) -> Entry:
            if (found := manifest.networks.get(name)) is None or found.contract not in contracts:
                raise InputError(
                    f'{folder / MANIFEST}: it lists no {contracts[0]} network called "{name}". {CURE}'
                )
            return found

        detect = _detector(folder, entry(roles.detect, "detector"), settings)
        follow = _crop_network(folder, entry(roles.follow, "pose"), settings)
        if (yaw := settings.yaw or roles.yaw) == roles.follow:
            return cls(detect, follow, follow)
        return cls(detect, follow, _crop_network(folder, entry(yaw, "pose", "yaw"), settings))

    def turned(self, crops: Image, elevation_deg: Floats, followed: Poses, cut: Cut | None = None) -> Poses:
        """`followed`, the following network's answer for these crops, with what the yaw network says instead.

        `cut` gives it crops of its own from the cameras' pictures. Without that, they are made of `crops`.
        """
        if self.yaw is self.follow:
            return followed
        declared = self.yaw.declaration
        if (framing := declared.input.framing) != POSE.input.framing:
            crops = (cut or partial(reframed, crops))(*framing)
        own = np.abs(followed.mean_yaw_deg) <= declared.yaw.within_deg
        said = estimate_poses(self.yaw, crops[own], elevation_deg[own])
        parts = ["yaw", *["pitch_deg"] * bool(declared.pitch), *["trunk"] * bool(declared.trunk)]
        merged = {part: getattr(followed, part).copy() for part in parts}
        for part, values in merged.items():
            values[own] = getattr(said, part)
        return replace(followed, **merged)

    def wipe(self) -> None:
        """Overwrite the last pictures, which the interpreters keep. With none, it costs nothing."""
        for network in (self.detect, self.follow, self.yaw):
            network.wipe()


def _detector(folder: Path, entry: Entry, settings: NetworkSettings) -> Network:
    network, offered = _open(Network, folder, entry, settings), list(DETECTOR_OUTPUTS)
    if entry.outputs != offered[: len(entry.outputs)]:
        raise InputError(
            f"{folder / MANIFEST}: a detector's outputs can be {', then '.join(offered)}. {CURE}"
        )
    outputs = DETECTOR_OUTPUTS[(entry.outputs or offered[:1])[-1]]
    if network.signature != ("int8", maps.INPUTS, "int8", outputs):
        raise _misfit(folder / entry.file, str(maps.INPUTS), outputs)
    return network


def _crop_network(folder: Path, entry: Entry, settings: NetworkSettings) -> CropNetwork:
    assert entry.declaration is not None
    network, shape = _open(CropNetwork, folder, entry, settings), entry.declaration.input.shape
    (source, _, result, outputs), last = network.signature, max(entry.declaration.channels)
    if (source, network.input_shape, result) != ("int8", shape, "int8") or outputs <= last:
        raise _misfit(folder / entry.file, f"{shape[0]}x{shape[1]} px of {shape[2]}", last + 1)
    return network.declared(entry.declaration)


def _misfit(path: Path, inputs: str, outputs: int) -> InputError:
    return InputError(f"{path}: by the manifest, it takes {inputs} int8 channels and gives {outputs}. {CURE}")


def _open(kind: type[Loaded], folder: Path, entry: Entry, settings: NetworkSettings) -> Loaded:
    path = folder / entry.file
    try:
        network = kind(read_model(path, entry.sha256), settings=settings, batched=entry.batched)
        if settings.delegate:  # the hub changes the shape of each network's input
            network.try_batch(2)
    except (ValueError, RuntimeError):
        if settings.delegate:
            raise InputError(
                f'{path}: delegate "{settings.delegate}" cannot run it. Take delegate out of the room file.'
            ) from None
        raise InputError(f"{path}: {runtime()} cannot load this model. {CURE}") from None
    return network


def read_model(path: Path, sha256: str | None) -> bytes:
    if hashlib.sha256(content := _read(path)).hexdigest() != sha256:
        raise InputError(
            f"{path}: damaged, or from another checkpoint: its SHA-256 is not the manifest's. {CURE}"
        )
    return content


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {CURE}") from None
