"""roomgaze-tools label"""

from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError

REJECTED = {
    "shift": "the head only shifted",
    "askew": "between two directions",
    "unconfirmed": "the face hardly turned, or something else moved near it",
}


def label(
    videos: Annotated[
        list[Path], typer.Argument(metavar="VIDEO...", help="One person each, facing the camera.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder for each turn.")] = Path("labelled"),
) -> None:
    """Save the end of each turn of the head as left, right, up or down, from the subject's point of view."""
    from roomgaze.perception.vision.models import Models
    from roomgaze_tools.label.video import label_video

    for video in videos:
        if not video.is_file():
            raise InputError(f"{video}: no such file. Name videos, one by one.")
    models, faults = Models.load(), []
    for video in videos:
        movement = None
        try:
            for movement, path in label_video(video, out, models):
                verdict = f"{movement.verdict}: {path}" if path else f"rejected: {REJECTED[movement.verdict]}"
                typer.echo(f"{video} {movement.shot.time_s:.1f} s  {verdict}")
            if movement is None:
                faults.append(
                    f"{video}: no head moves in it. Film someone who faces a still camera and turns, "
                    "with a head that is an eighth of the picture's longer side or more."
                )
        except InputError as error:  # the other videos are still labelled
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
