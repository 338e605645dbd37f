"""`roomgaze calibrate`. Each command imports its solver, and so the extra `calibrate`, only when it runs."""

import itertools
import logging
import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roomgaze.core.errors import InputError

if TYPE_CHECKING:
    from roomgaze.calibration.result import Calibration
    from roomgaze.capture.view_watch import MeanViews
    from roomgaze.geometry.camera import Camera

app = typer.Typer(no_args_is_help=True, help="Find where the cameras are, and write cameras.json.")

Out = Annotated[Path, typer.Option(metavar="FILE", help="The calibration. An old one is kept beside it.")]
Size = Annotated[str | None, typer.Option(metavar="WxH", help="The picture size, where a file gives none.")]
Lenses = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Known lenses, in any format of `import`.")
]
Units = StrEnum("Units", {name: name for name in ("m", "cm", "mm")})  # type: ignore[misc]
Up = StrEnum("Up", {name: name for name in ("z", "-z", "y", "-y", "x", "-x", "cameras")})  # type: ignore[misc]
VIEW_S = 15.0  # of footage, for the fingerprints
DEFAULT_OUT = Path("cameras.json")

log = logging.getLogger(__name__)


@app.command()
def walk(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A recording's folder; or a room file, to walk now.")
    ],
    height: Annotated[float, typer.Option(metavar="M", help="The walker's, in shoes.")],
    distance: Annotated[
        tuple[str, str, float] | None,
        typer.Option(metavar="CAM CAM M", help="From lens to lens. It makes the scale exact."),
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="N", min=20, help="Of a live walk.")] = 90,
    lenses: Lenses = None,
    size: Size = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the room file's, or cameras.json.")
    ] = None,
) -> None:
    """From one person who walks about, and crouches now and then."""
    from roomgaze.calibration.walk import Tape, solve_walk
    from roomgaze.calibration.walk_log import MAX_WALK_S, WalkLog
    from roomgaze.capture.recording import Recording
    from roomgaze.config import RoomFile, read_room
    from roomgaze.core.rate import TICK_HZ
    from roomgaze.files.durable import check_writable

    if source.is_dir():
        recording, room = Recording.uncalibrated(source), RoomFile.bare("")
        names = [camera.name for camera in recording.cameras]
        ticks, seconds = recording.samples(TICK_HZ), recording.length_s
    else:
        from roomgaze.commands.record import live_frames
        from roomgaze.hub.cameras import check_retained_privacy

        check_retained_privacy(room := read_room(source).with_passwords())
        names, ticks = [camera.name for camera in room.cameras], live_frames(room, [], seconds)
    if seconds > MAX_WALK_S + 1:
        raise InputError(f"{source}: a walk of over {MAX_WALK_S} s is too long. It needs a minute or two.")
    check_writable(out := out or room.path.parent / (room.room.calibration or DEFAULT_OUT))
    tape, known = Tape(height, *distance or ()), _lenses(lenses, size, names)
    tape.check(names)
    walked = WalkLog(names, room.load_models())
    if not source.is_dir():
        typer.echo(f"Walk all over the room for {seconds:.0f} s, and crouch now and then.", err=True)
    for frames in ticks:
        walked.add(frames)
    log.info("Placing the cameras")
    _save(solve_walk(walked.records, tape, known).in_frame_of(out), out, walked.views)


@app.command()
def board(
    corners: Annotated[str, typer.Option(metavar="CxR", help="Inner corners, where four squares meet.")],
    square_mm: Annotated[float, typer.Option(metavar="MM", min=5, max=500, help="A square's side.")],
    pictures: Annotated[
        list[Path] | None, typer.Argument(metavar="PICTURES...", help="Files or folders.")
    ] = None,
    charuco: Annotated[
        str | None, typer.Option(metavar="DICTIONARY", help="Of the markers, such as 4X4_50.")
    ] = None,
    fisheye: Annotated[bool, typer.Option("--fisheye", help="For lenses wider than about 120°.")] = False,
    pdf: Annotated[Path | None, typer.Option(metavar="FILE", help="Only write the board, to print.")] = None,
    lenses: Lenses = None,
    size: Size = None,
    out: Out = DEFAULT_OUT,
) -> None:
    """From a checkerboard or a ChArUco board: in the hand for lenses, and on the floor for poses."""
    from roomgaze.calibration.board import calibrate_board
    from roomgaze.calibration.pattern import Board

    pattern = Board(
        _pair("--corners", corners), square_mm / 1000, charuco and charuco.upper().removeprefix("DICT_")
    )
    if pdf:
        typer.echo(
            f"Wrote {pdf}. Print it on {pattern.write_pdf(pdf)} at 100%, measure a square, and mount it flat."
        )
    elif not pictures:
        raise InputError("no pictures. Name their folder; or, to print the board first, add --pdf FILE.")
    else:
        _save(
            calibrate_board(pictures, pattern, "fisheye" if fisheye else "pinhole", _lenses(lenses, size)),
            out,
        )


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    units: Annotated[Units | None, typer.Option(case_sensitive=False, help="Of the files' lengths.")] = None,
    up: Annotated[
        Up | None, typer.Option(case_sensitive=False, help="The files' axis that points up.")
    ] = None,
    camera_height: Annotated[
        float | None,
        typer.Option(metavar="M", min=0, max=20, help="The first camera's, if the origin is off the floor."),
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Take just these cameras.")] = None,
    size: Size = None,
    out: Out = DEFAULT_OUT,
) -> None:
    """From the files of OpenCV, ROS camera_info, EasyMocap, Pose2Sim, Anipose or Caliscope."""
    from roomgaze.calibration.axes import in_room_frame
    from roomgaze.calibration.formats import read_foreign
    from roomgaze.calibration.result import Calibration
    from roomgaze.files.cameras import MAX_CAMERAS

    found = {each.name: each for each in read_foreign(files)}
    posed = [name for name, each in found.items() if each.has_pose]
    names = [name.strip() for name in only.split(",")] if only else list(found)
    if unknown := set(names) - found.keys():
        raise InputError(f"--only {min(unknown)}: no such camera. Name some of: {', '.join(found)}.")
    cameras = [found[name].camera(_pair("--size", size) if size else None) for name in names]
    if posed and (len(names) > MAX_CAMERAS or not set(names) <= set(posed)):
        raise InputError(
            f"{len(posed)} of {len(found)} cameras have a pose, and a hub takes up to {MAX_CAMERAS}. "
            f"Add the missing files, or choose with --only from: {','.join(posed)}"
        )
    # One camera has no distance to another that would show the units, so its pose needs them given.
    if has_poses := bool(posed) and (len(names) > 1 or units is not None):
        cameras = in_room_frame(cameras, units, up, camera_height)
    note = "imported, so its error is unknown" + "; its pose needs --units" * (bool(posed) and not has_poses)
    _save(Calibration(cameras, [note] * len(names), has_poses), out)


@app.command()
def refine(
    recordings: Annotated[list[Path], typer.Argument(metavar="RECORDING...", help="With people in them.")],
    cameras: Annotated[Path, typer.Option(metavar="FILE", help="The calibration to repair.")],
    out: Out = DEFAULT_OUT,
) -> None:
    """Repair a calibration from ordinary footage, as after a knock. The room's frame stays."""
    from roomgaze.calibration import refine as solver
    from roomgaze.capture.recording import Recording
    from roomgaze.capture.view_watch import MeanViews
    from roomgaze.files.cameras import read_cameras
    from roomgaze.perception.vision.models import Models

    given = read_cameras(cameras)
    footage = [Recording(folder, given) for folder in recordings]
    repaired, views = solver.refine(given, footage, Models.load()), MeanViews()
    for *_, frames in itertools.takewhile(lambda tick: tick[1] < VIEW_S, footage[-1].ticks()):
        for frame in frames:
            views.add(frame)
    _save(repaired, out, views)


def _save(calibration: "Calibration", out: Path, views: "MeanViews | None" = None) -> None:
    typer.echo("\n".join(calibration.save(out, views.fingerprints if views else None)))


def _pair(option: str, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,5})\s*[xX*\N{MULTIPLICATION SIGN}]\s*(\d{1,5})\s*", text)):
        raise InputError(f"{option} {text}: not two whole numbers. Write them with an x between, as in 7x4.")
    return int(match[1]), int(match[2])


def _lenses(files: Sequence[Path] | None, size: str | None, names: Sequence[str] = ()) -> dict[str, "Camera"]:
    """One lens under another name is taken to be that of every camera."""
    from roomgaze.calibration.formats import read_foreign

    found = {
        each.name: each.camera(_pair("--size", size) if size else None) for each in read_foreign(files or ())
    }
    if found and names and not found.keys() & set(names):
        if len(found) > 1:
            raise InputError(
                f"--lenses: they are for {', '.join(found)}. Name them as the cameras: {', '.join(names)}."
            )
        return dict.fromkeys(names, *found.values())
    return found
