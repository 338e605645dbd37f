"""The room file as a whole, and what follows from it."""

import tomllib
from pathlib import Path
from typing import Annotated, Self, TypeAlias

import cv2
import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from roomgaze import bundled
from roomgaze.attention import AttentionSettings, Target
from roomgaze.config.connections import CameraSource, ConsoleSettings, Mqtt
from roomgaze.config.ids import check_ids
from roomgaze.core.errors import InputError
from roomgaze.core.section import Section
from roomgaze.files.cameras import MAX_CAMERAS, MAX_DISTANCE_M, read_cameras
from roomgaze.files.validation import read_text, validate
from roomgaze.files.views import StoredViews, read_views
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze.perception.fusion import FusionSettings
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.settings import NetworkSettings

MAX_TARGETS = 64
MAX_IGNORED = 32
MAX_CORNERS = 100
MIN_AREA_M2 = 0.01

Corners: TypeAlias = tuple[tuple[float, float], ...]


def _enclosing_an_area(corners_m: Corners) -> Corners:
    if np.abs(corners_m).max() > MAX_DISTANCE_M:
        raise ValueError(f"a corner is more than {MAX_DISTANCE_M:.0f} m from the origin. Give it in metres")
    starts_m = np.array(corners_m) @ (1, 1j)
    edges_m = np.roll(starts_m, -1) - starts_m
    sides = [
        (edges_m[:, None].conj() * (ends_m - starts_m[:, None])).imag
        for ends_m in (starts_m, starts_m + edges_m)
    ]
    straddles = sides[0] * sides[1] < -1e-9
    if cv2.contourArea(np.array(corners_m, np.float32)) < MIN_AREA_M2 or (straddles & straddles.T).any():
        raise ValueError(
            "encloses no area, or crosses itself. List the corners in order, once round the edge"
        )
    return corners_m


Outline: TypeAlias = Annotated[
    Corners, Field(min_length=3, max_length=MAX_CORNERS), AfterValidator(_enclosing_an_area)
]


class Room(Section):
    """The `[room]` table."""

    name: str = Field(min_length=1, description="What messages call it.")
    id: str | None = Field(None, description="Its stable name in topics; by default the name as a slug.")
    calibration: str | None = Field(None, min_length=1, description="The path of its cameras.json.")
    models: str | None = Field(
        None, min_length=1, description="A folder to use instead of the bundled models."
    )
    outline_m: Outline | None = Field(None, description="The floor's corners. A head outside is nobody.")

    @model_validator(mode="after")
    def _has_an_id(self) -> Self:
        check_ids([self])
        return self


class Ignore(Section):
    """One `[[ignore]]` table: a part of the floor where a head is nobody."""

    name: str | None = Field(None, description="A note to yourself.")
    outline_m: Outline


class RoomFile(Section):
    """The whole room file. Only `room.name` is required here; the daemon needs more."""

    model_config = ConfigDict(hide_input_in_errors=True)

    room: Room
    mqtt: Mqtt | None = None
    cameras: tuple[CameraSource, ...] = Field((), alias="camera", max_length=MAX_CAMERAS)
    targets: tuple[Target, ...] = Field((), alias="target", max_length=MAX_TARGETS)
    ignored: tuple[Ignore, ...] = Field((), alias="ignore", max_length=MAX_IGNORED)
    console: ConsoleSettings = ConsoleSettings()
    networks: NetworkSettings = NetworkSettings()
    fusion: FusionSettings = FusionSettings()
    attention: AttentionSettings = AttentionSettings()
    _path: Path = PrivateAttr(Path("room.toml"))

    @field_validator("cameras", "targets")
    @classmethod
    def _have_ids(cls, things: tuple[CameraSource | Target, ...]) -> tuple[CameraSource | Target, ...]:
        check_ids(things)
        return things

    @field_validator("targets")
    @classmethod
    def _are_in_the_room(cls, targets: tuple[Target, ...]) -> tuple[Target, ...]:
        for target in targets:
            if max(map(abs, target.center_m)) > MAX_DISTANCE_M:
                raise ValueError(
                    f'"{target.name}" is more than {MAX_DISTANCE_M:.0f} m from the origin. '
                    "Give center_m in metres"
                )
        return targets

    @classmethod
    def bare(cls, name: str, path: Path = Path("room.toml")) -> Self:
        """A room with no targets and the default settings."""
        room = cls(room=Room(name=name.strip() or "room", id="room"))
        room._path = path
        return room

    @property
    def path(self) -> Path:
        return self._path

    @property
    def floor(self) -> Floor:
        outline_m = np.array(self.room.outline_m) if self.room.outline_m else None
        return Floor(outline_m, tuple(np.array(zone.outline_m) for zone in self.ignored))

    @property
    def models_folder(self) -> Path:
        return self._path.parent / self.room.models if self.room.models else bundled.MODELS

    def load_models(self) -> Models:
        settings = self.networks
        if settings.delegate and "/" in settings.delegate:  # the system's loader finds a bare name
            settings = settings.model_copy(
                update={"delegate": str(self._path.resolve().parent / settings.delegate)}
            )
        return Models.load(self.models_folder, settings)

    def with_passwords(self) -> Self:
        """The same, with the password files of the cameras and the broker read."""
        cameras = tuple(source.with_password() for source in self.cameras)
        return self.model_copy(update={"cameras": cameras, "mqtt": self.mqtt and self.mqtt.with_password()})

    def stored_views(self) -> StoredViews:
        """The fingerprints that lie beside the calibration."""
        return read_views(self._path.parent / self.room.calibration) if self.room.calibration else {}

    def calibrated_cameras(self) -> list[Camera]:
        """The listed cameras in their order, or all that are calibrated. None if no calibration is named."""
        if self.room.calibration is None:
            return []
        calibration = self._path.parent / self.room.calibration
        known = {camera.name: camera for camera in read_cameras(calibration)}
        for source in self.cameras:
            if source.name not in known:
                raise InputError(
                    f'{self._path}: camera "{source.name}": not in the calibration {calibration}. '
                    f"Use one of its names: {', '.join(known)}."
                )
        return [known[source.name] for source in self.cameras] or list(known.values())


def read_room(path: Path) -> RoomFile:
    return parse_room(read_text(path), path)


def parse_room(text: str, path: Path) -> RoomFile:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct it there.") from None
    room = validate(RoomFile, document, path)
    room._path = path
    return room


def read_live_room(path: Path) -> RoomFile:
    """A room file with all that the daemon needs, with its password files read."""
    room = read_room(path)
    if room.room.calibration is None:
        raise InputError(f'{path}: room: calibration: missing. Add calibration = "cameras.json" to [room].')
    if room.mqtt is None:
        raise InputError(f"{path}: mqtt: missing. Add an [mqtt] table with the broker's host.")
    if not room.cameras:
        raise InputError(f"{path}: camera: missing. Add 1 to {MAX_CAMERAS} [[camera]] tables.")
    room = room.with_passwords()
    assert room.mqtt
    if room.mqtt.tls:
        room.mqtt.tls_context()  # a bad certificate file is a mistake in the set-up, not an outage
    return room
