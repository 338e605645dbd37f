"""roomgaze-tools label"""

from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Models

REJECTED = {"shift": "rejected: the head only shifted", "askew": "rejected: between two directions"}


def label(
    videos: Annotated[
        list[Path], typer.Argument(metavar="VIDEO...", help="One person each, facing the camera.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder for each turn.")] = Path("labelled"),
) -> None:
    """Save the end of each turn of the head as left, right, up or down, from the subject's point of view."""
    from roomgaze_tools.label.video import label_video

    for video in videos:
        if not video.is_file():
            raise InputError(f"{video}: no such file. Name videos, one by one.")
    models, empty = Models.load(), []
    for video in videos:
        movement = None
        for movement, path in label_video(video, out, models):
            verdict = f"{movement.verdict}: {path}" if path else REJECTED[movement.verdict]
            typer.echo(f"{video} {movement.shot.time_s:.1f} s  {verdict}")
        if movement is None:
            empty.append(str(video))
    if empty:
        raise InputError(
            f"{', '.join(empty)}: no head moves in it. Film someone who faces a still camera and turns, "
            "with a head that is an eighth of the picture's longer side or more."
        )
