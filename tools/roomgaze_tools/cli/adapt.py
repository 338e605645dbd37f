"""roomgaze-tools adapt"""

from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError
from roomgaze_tools.cli.simulate import unused

SAME_PLACE_M = 0.3  # allows for a new calibration of the same cameras


def adapt(
    folders: Annotated[list[Path], typer.Argument(metavar="RECORDING...", help="Of one room, with people.")],
    out: Annotated[Path, typer.Option(metavar="MODELS", callback=unused, help="A new model folder.")],
    room_file: Annotated[
        Path | None,
        typer.Option(
            "--room", metavar="ROOM.toml", help="Outline, screens, calibration. Default: the first's own."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Tune the pose network to one room, from recordings with no labels.

    It writes nothing unless the views agree better on footage that it held out, and the general test holds.
    """
    import numpy as np

    from roomgaze.capture.recording import Recording
    from roomgaze_tools.evaluate.inputs import room_of

    recordings = [Recording(folder, room_of(folder, room_file).calibrated_cameras()) for folder in folders]
    rigs_m = [np.array([camera.position_m for camera in each.cameras]) for each in recordings]
    for folder, rig_m in zip(folders, rigs_m, strict=True):
        if rig_m.shape != rigs_m[0].shape or np.abs(rig_m - rigs_m[0]).max() > SAME_PLACE_M:
            raise InputError(
                f"{folder}: its cameras are not those of {folders[0]}. Adapt to one room at a time."
            )
    if len(rigs_m[0]) < 2:
        raise InputError(
            f"{folders[0]}: adapt learns from cameras that see one head from different sides, so it needs "
            "two or more. With one, keep the shipped models."
        )
    if not (parent := out.resolve().parent).is_dir():
        raise InputError(f"{out}: there is no folder {parent}. Create it first.")

    from roomgaze_tools.adapt import trial

    for line in trial.adapt(recordings, room_of(folders[0], room_file), out.resolve(), seed):
        typer.echo(line)
    typer.echo(f"Wrote {out}. Name it as `models` in the room file's [room], and restart the hub.")
