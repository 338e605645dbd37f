"""`roomgaze-tools evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from roomgaze.core.errors import InputError


def _limit(text: str) -> Any:
    return typer.Option(min=0, help=text, rich_help_panel="Limits. A miss gives exit status 1.")


def evaluate(
    sources: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="Recordings' folders, or tracks CSVs.")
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
    speech: Annotated[bool, typer.Option(help="Tell the hub who speaks, from the truth's column.")] = False,
    label_error: Annotated[
        float,
        typer.Option(min=0, max=90, metavar="DEGREES", help='The true yaws\' own sigma, for "≤2 sigma".'),
    ] = 0.0,
    min_found: Annotated[float | None, _limit("Percent of heads that must be found.")] = None,
    max_ghosts: Annotated[float | None, _limit("Ghosts a frame.")] = None,
    max_yaw_error: Annotated[float | None, _limit("Degrees of mean error.")] = None,
    min_focus: Annotated[float | None, _limit("Percent of labelled heads whose focus must be right.")] = None,
    min_precision: Annotated[
        float | None, _limit("Percent of each target's looks that must be true.")
    ] = None,
    min_recall: Annotated[
        float | None, _limit("Percent of each target's true looks that must be told.")
    ] = None,
    max_wrong: Annotated[
        float | None, _limit('Seconds an hour that a target\'s "watched" may be wrong.')
    ] = None,
) -> None:
    """Score people, yaw, focus and looks against labels, or sum up footage that has none."""
    from roomgaze.perception.vision.models import Models
    from roomgaze_tools.evaluate.inputs import load_trial
    from roomgaze_tools.evaluate.limits import Limits
    from roomgaze_tools.evaluate.report import render_report
    from roomgaze_tools.evaluate.table import score, tables
    from roomgaze_tools.evaluate.verdict import verdict_lines
    from roomgaze_tools.tracks import write_tracks

    _check_outputs([path for path in (report, save_tracks) if path], sources)
    networks = Models.load(models) if models else None
    trials = [
        load_trial(source, room, networks, camera or (), within, speech, label_error) for source in sources
    ]
    for source, trial in zip(sources, trials, strict=True):
        if unknown := trial.unknown_labels:
            typer.echo(
                f"{source}: no target or person is called {', '.join(map(repr, unknown))}, so those labels "
                "count as wrong. Give the targets with --room.",
                err=True,
            )
    scores = score(trials)
    limits = Limits(min_found, max_ghosts, max_yaw_error, min_focus, min_precision, min_recall, max_wrong)
    verdict = scores["verdict"] = limits.verdict(scores["total"])
    if save_tracks:
        write_tracks(save_tracks, trials[0].tracks)
    if report:
        report.write_text(render_report(trials[0], scores), encoding="utf-8")
    typer.echo(
        json.dumps(scores, indent=2) if as_json else "\n".join([tables(scores), "", *verdict_lines(scores)])
    )
    if verdict and not verdict["passed"]:
        raise typer.Exit(1)


def _check_outputs(outputs: list[Path], sources: list[Path]) -> None:
    """Refuse before the replay, which may take minutes."""
    from roomgaze.files.durable import check_writable

    for path in outputs:
        if len(sources) > 1:
            raise InputError(f"{path}: this file describes one input, not {len(sources)}. Name only one.")
        check_writable(path)
        if path.resolve() in [
            (sources[0] / name).resolve() for name in ("", "truth.csv", "boxes.csv", "tracks.csv")
        ]:
            raise InputError(f"{path}: this is the input, and would be overwritten. Choose another name.")
