"""roomgaze-tools convert"""

from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError


def convert(
    checkpoints: Annotated[list[Path], typer.Argument(metavar="CHECKPOINT...", help="Files of weights.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The model folder. Its other networks are kept.")
    ] = Path("converted"),
    network: Annotated[
        str | None,
        typer.Option(metavar="MODULE:FACTORY", help="Builds your own network, for its state_dict."),
    ] = None,
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Typical pictures: head crops, or whole frames for a detector."),
    ] = None,
) -> None:
    """Convert checkpoints to full-integer int8 TFLite."""
    from roomgaze_tools.conversion import folder
    from roomgaze_tools.conversion.source import Source

    if len(checkpoints) > 1 and (network or calibration):
        raise InputError(
            "--network and --calibration describe one network. Convert one checkpoint at a time."
        )
    folder.convert([Source.load(path, network) for path in checkpoints], out, calibration)
    typer.echo(
        f"Wrote {out}. Check it with: roomgaze-tools verify --model {out}"
        + f" --network {network}" * bool(network)
    )
