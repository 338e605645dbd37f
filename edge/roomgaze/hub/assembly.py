"""From a room file to its streams and its pipeline."""

from collections.abc import Sequence

from roomgaze.attention import Attention
from roomgaze.capture.demand import Demand
from roomgaze.capture.live import Stream
from roomgaze.capture.threads import Feed
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats
from roomgaze.geometry.camera import Camera
from roomgaze.perception import Lap, Perception, ignore
from roomgaze.perception.vision.models import Models
from roomgaze.pipeline import Pipeline


def screens_of(room: RoomFile) -> list[Floats]:
    return [target.corners_m for target in room.targets if target.shape == "screen"]


def streams_of(room: RoomFile, cameras: Sequence[Camera], demand: Demand | None = None) -> list[Stream]:
    """`cameras` are the calibrated ones in the room file's order, or none."""
    return [
        Stream(
            index,
            source.name,
            source.address,
            room.path,
            cameras[index] if cameras else None,
            source.hardware_decoding,
            demand,
        )
        for index, source in enumerate(room.cameras)
    ]


def feeds_of(room: RoomFile, cameras: Sequence[Camera], demand: Demand | None = None) -> list[Feed]:
    return [stream.frames for stream in streams_of(room, cameras, demand)]


def build_pipeline(
    room: RoomFile, cameras: Sequence[Camera], models: Models | None = None, lap: Lap = ignore
) -> Pipeline:
    """Loads the room's models, unless others are given."""
    perception = Perception(
        cameras, models or room.load_models(), room.floor, screens_of(room), room.fusion, lap=lap
    )
    return Pipeline(perception, Attention(room.targets, room.attention))
