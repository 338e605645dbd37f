"""roomgaze-tools verify"""

import json
from pathlib import Path
from typing import Annotated

import typer

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze_tools.verify.limits import Limits


def verify(
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: the shipped models.")] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Labelled crops, or a recording. Default: bundled renders."),
    ] = None,
    network: Annotated[
        list[str] | None, typer.Option(metavar="MODULE:FACTORY", help="As it was given to convert.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets verify.json and verify.html.")] = Path(),
    max_yaw_loss: Annotated[
        float, typer.Option(help="Degrees that int8 may add, to yaw or to pitch.")
    ] = Limits.max_yaw_loss_deg,
    max_recall_loss: Annotated[
        float, typer.Option(help="Points of recall that int8 may cost.")
    ] = Limits.max_recall_loss_points,
    min_snr: Annotated[
        float, typer.Option(help="Decibels that each network's output must keep.")
    ] = Limits.min_snr_db,
    max_saturation: Annotated[
        float, typer.Option(help="Percent of a layer's values that may clip.")
    ] = Limits.max_saturation_percent,
    max_yaw_error: Annotated[
        float, typer.Option(help="Degrees of mean error against the truth.")
    ] = Limits.max_yaw_error_deg,
    min_recall: Annotated[
        float, typer.Option(help="Percent of heads that the detector must find.")
    ] = Limits.min_recall_percent,
) -> None:
    """Compare torch, float TFLite and int8 on the same inputs. A missed limit gives exit status 1."""
    from roomgaze_tools.verify import summary, verdict
    from roomgaze_tools.verify.subject import Data

    try:
        out.mkdir(parents=True, exist_ok=True)
        for name in ("verify.json", "verify.html"):  # an old pass must not outlast a failure
            (out / name).unlink(missing_ok=True)
        limits = Limits(max_yaw_loss, max_recall_loss, min_snr, max_saturation, max_yaw_error, min_recall)
        report = verdict.verify(model or bundled.MODELS, Data(data), limits, network or ())
        typer.echo(summary.summary(report))
        title = f"{model or 'The shipped models'} on {data or 'the bundled renders'}"
        (out / "verify.json").write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
        (out / "verify.html").write_text(summary.page(report, title), encoding="utf-8")
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. Give --out a folder that can be written."
        ) from None
    typer.echo(f"Wrote {out / 'verify.json'} and {out / 'verify.html'}", err=True)
    raise typer.Exit(not report["passed"])
