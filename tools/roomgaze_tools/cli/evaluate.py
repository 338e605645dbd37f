"""`roomgaze-tools evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Models


def evaluate(
    sources: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="Folders with labels, or tracks CSVs.")
    ],
    room: Annotated[
        Path | None,
        typer.Option(metavar="ROOM.toml", help="Targets and settings. Default: the input's own room.toml."),
    ] = None,
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Networks to score instead of the bundled ones.")
    ] = None,
    camera: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Replay only this camera. May be repeated.")
    ] = None,
    within: Annotated[
        float, typer.Option(min=0.01, max=2, metavar="METRES", help="A head this near the truth is found.")
    ] = 0.25,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Also write a page on one input's looks.")
    ] = None,
    save_tracks: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Also save one input's perceived, labelled tracks.")
    ] = None,
) -> None:
    """Score people, yaw and focus against a truth.csv or a boxes.csv."""
    from roomgaze_tools.evaluate.inputs import load_trial
    from roomgaze_tools.evaluate.report import render_report
    from roomgaze_tools.evaluate.table import score, tables
    from roomgaze_tools.tracks import write_tracks

    outputs = [path for path in (report, save_tracks) if path]
    _check_outputs(outputs, sources)
    for source in sources:
        if (
            source.is_dir()
            and not outputs
            and not any((source / name).exists() for name in ("truth.csv", "boxes.csv"))
        ):
            raise InputError(
                f"{source}: no truth.csv or boxes.csv to score against. Add one, or ask for a --report."
            )

    networks = Models.load(models) if models else None
    trials = [load_trial(source, room, networks, camera or (), within) for source in sources]
    for source, trial in zip(sources, trials, strict=True):
        if not (outputs or trial.heads or trial.boxes or any(trial.tracks.target)):
            raise InputError(f"{source}: no labels. Add a target column, or ask for a --report.")
        if unknown := trial.unknown_labels:
            typer.echo(
                f"{source}: no target or person is called {', '.join(map(repr, unknown))}, so those labels "
                "count as wrong. Give the targets with --room.",
                err=True,
            )
    scores = score(trials)
    try:
        if save_tracks:
            write_tracks(save_tracks, trials[0].tracks)
        if report:
            report.write_text(render_report(trials[0], scores["total"]), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Name a file that can be written.") from None
    if text := json.dumps(scores, indent=2) if as_json else tables(scores):
        typer.echo(text)


def _check_outputs(outputs: list[Path], sources: list[Path]) -> None:
    """Refuse before the replay, which may take minutes."""
    for path in outputs:
        if len(sources) > 1:
            raise InputError(f"{path}: this file describes one input, not {len(sources)}. Name only one.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Create it first.")
        if path.resolve() in [(sources[0] / name).resolve() for name in ("", "truth.csv", "boxes.csv")]:
            raise InputError(f"{path}: this is the input, and would be overwritten. Choose another name.")
