"""`roomgaze replay`."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError
from roomgaze.core.progress import NO_BARS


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
    from roomgaze.capture.recording import Recording
    from roomgaze.commands.overlay import Overlay, filmed
    from roomgaze.commands.replay import decoded_ahead, replay_recording, replay_tracks
    from roomgaze.config import RoomFile, read_room
    from roomgaze.files.tracks import read_tracks
    from roomgaze.messages import ReplayLine, encode

    gc.set_threshold(50_000)  # there are many small objects, and hardly a cycle to collect
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Name a recording's folder or a tracks CSV.")
    room = read_room(room_file) if room_file else RoomFile.bare(source.resolve().stem)
    tracks = None if source.is_dir() else read_tracks(source)
    if sys.stdout.isatty():  # the lines show how far it is, and a bar would get in among them
        os.environ[NO_BARS] = "1"
    if tracks is None:
        recording = Recording(source, room.calibrated_cameras())
        if video and video.exists() and any(map(video.samefile, recording.paths)):
            raise InputError(f"{video}: this is part of the recording. Give --video another name.")
        steps = replay_recording(recording, room, ticks=decoded_ahead(recording))
        cameras, places_m = recording.cameras, None
    else:
        steps, cameras, places_m = replay_tracks(tracks, room), [], tracks.position_m
    with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as out:
        for step in filmed(steps, Overlay(room, cameras, places_m), video) if video else steps:
            out.write(
                encode(ReplayLine.at_frame(step.frame, room.room.name, step.state, step.sensing)) + "\n"
            )
