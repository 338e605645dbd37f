"""A model folder: int8 networks, and the manifest that says which does what."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ValidationError

from roomgaze import bundled
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.perception.vision import maps, pose, voit
from roomgaze.perception.vision.pose import Poses
from roomgaze.perception.vision.settings import NetworkSettings
from roomgaze.perception.vision.tflite import Network, runtime

MANIFEST = "manifest.json"
CURE = "Reinstall roomgaze, or make the folder again with: roomgaze-tools convert"
Contract: TypeAlias = Literal["detector", "pose", "yaw", "turn"]  # the hub never runs "turn"
INPUTS = {"detector": maps.INPUTS, "pose": pose.INPUTS, "yaw": voit.INPUTS}
# Each contract's outputs in their order, with the channels up to each. A network may stop after any of them.
OUTPUTS: dict[str, dict[str, int]] = {
    "detector": {"head": maps.CELLS * maps.HEAD_CHANNELS, "body": maps.CELLS * maps.POSTURE.stop},
    "pose": {"head": pose.YAW.stop, "trunk": pose.TRUNK.stop},
    "yaw": {"yaw": voit.OUTPUTS},
    "turn": {"turn": 4},
}


class Entry(BaseModel):
    """One network. The hub reads the first four fields; the others are for engineers."""

    contract: Contract
    outputs: list[str] = []  # if none are listed, it has the first of its contract's
    file: str
    sha256: str
    checkpoint: str
    checkpoint_sha256: str
    input: str
    output: str
    recipe: dict[str, Any]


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
    follow: Network  # is this a head, and where is its centre
    yaw: Network  # and pitch, if its contract is "pose"

    @classmethod
    def load(cls, folder: Path = bundled.MODELS, settings: NetworkSettings = NetworkSettings()) -> Self:
        manifest = Manifest.read(folder)
        roles = manifest.roles
        yaws = {
            name: each.contract
            for name, each in manifest.networks.items()
            if each.contract in ("pose", "yaw")
        }
        if settings.yaw and settings.yaw not in yaws:
            raise InputError(
                f'networks: yaw: {folder} has no such network as "{settings.yaw}". Use {" or ".join(yaws)}.'
            )
        yaw = settings.yaw or roles.yaw
        needed = [(roles.detect, "detector"), (roles.follow, "pose"), (yaw, yaws.get(yaw, "pose"))]
        networks = {need: _load(folder, manifest, *need, settings) for need in dict.fromkeys(needed)}
        return cls(*(networks[need] for need in needed))

    def turned(self, crops: Image, elevation_deg: Floats, followed: Poses) -> Poses:
        """The yaw network's answer for crops to which the following one has answered `followed`."""
        if self.yaw is self.follow:
            return followed
        if self.yaw.signature[1] == voit.INPUTS:
            return replace(followed, yaw=voit.estimate_yaw(self.yaw, crops))
        return pose.estimate_poses(self.yaw, crops, elevation_deg)


def _load(folder: Path, manifest: Manifest, name: str, contract: str, settings: NetworkSettings) -> Network:
    entry = manifest.networks.get(name)
    if entry is None or entry.contract != contract:
        raise InputError(f'{folder / MANIFEST}: it lists no {contract} network called "{name}". {CURE}')
    path = folder / entry.file
    try:
        network = Network(read_model(folder, entry), settings=settings)
        if settings.delegate:  # the hub has several interpreters of each network, and changes their batch
            network.twin().try_batch(2)
    except (ValueError, RuntimeError):
        if settings.delegate:
            raise InputError(
                f'{path}: delegate "{settings.delegate}" cannot run it. Take delegate out of the room file.'
            ) from None
        raise InputError(f"{path}: {runtime()} cannot load this model. {CURE}") from None
    offered = list(OUTPUTS[contract])
    if entry.outputs != offered[: len(entry.outputs)]:
        raise InputError(
            f"{folder / MANIFEST}: the outputs of {name} can be {', then '.join(offered)}. {CURE}"
        )
    inputs, outputs = INPUTS[contract], OUTPUTS[contract][(entry.outputs or offered[:1])[-1]]
    if network.signature != ("int8", inputs, "int8", outputs):
        raise InputError(
            f"{path}: by the manifest, it takes {inputs} int8 channels and gives {outputs}. {CURE}"
        )
    return network


def read_model(folder: Path, entry: Entry) -> bytes:
    content = _read(path := folder / entry.file)
    if hashlib.sha256(content).hexdigest() != entry.sha256:
        raise InputError(
            f"{path}: damaged, or from another checkpoint: its SHA-256 is not the manifest's. {CURE}"
        )
    return content


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {CURE}") from None
