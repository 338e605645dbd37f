"""`roomgaze replay`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.capture.recording import Recording
from roomgaze.commands.overlay import Overlay, filmed
from roomgaze.commands.replay import Step, replay_recording, replay_tracks
from roomgaze.config import RoomFile, read_room
from roomgaze.core.errors import InputError
from roomgaze.files.tracks import read_tracks
from roomgaze.messages import ReplayLine, encode


def replay(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A recording's folder, or a tracks CSV.")],
    room_file: Annotated[
        Path | None, typer.Option("--room", metavar="ROOM.toml", help="Targets and settings.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Also draw what was found into this video.")
    ] = None,
) -> None:
    """Print the state of each frame of a recording or a tracks CSV.

    One JSON object a line, up to 15 for each second of input. It needs no broker.
    """
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Name a recording's folder or a tracks CSV.")
    room = read_room(room_file) if room_file else RoomFile.bare(source.resolve().stem)
    steps = (_recording_steps if source.is_dir() else _tracks_steps)(source, room, video)
    for step in steps:
        typer.echo(encode(ReplayLine.at_frame(step.frame, room.room.name, step.state, step.sensing)).encode())


def _recording_steps(folder: Path, room: RoomFile, video: Path | None) -> Iterator[Step]:
    recording = Recording(folder, room.calibrated_cameras())
    steps = replay_recording(recording, room)
    if video and video.exists() and any(map(video.samefile, recording.paths)):
        raise InputError(f"{video}: this is part of the recording. Give --video another name.")
    return filmed(steps, Overlay(room, recording.cameras), video) if video else steps


def _tracks_steps(path: Path, room: RoomFile, video: Path | None) -> Iterator[Step]:
    tracks = read_tracks(path)
    steps = replay_tracks(tracks, room)
    return filmed(steps, Overlay(room, [], tracks.position_m), video) if video else steps
