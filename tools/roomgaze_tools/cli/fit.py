"""roomgaze-tools fit"""

import json
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.perception.tracking.existence import fitted_weights
from roomgaze.perception.vision.detector import last_output
from roomgaze.perception.vision.models import Models

app = typer.Typer(no_args_is_help=True, help="Fit the hub's constants to recordings with exact truth.")


@app.command()
def existence(
    recordings: Annotated[
        list[Path], typer.Argument(help="Folders with a truth.csv, as from `simulate visits`.")
    ],
    models: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: the bundled networks.")] = None,
    rounds: Annotated[int, typer.Option(min=1, max=10)] = 2,
) -> None:
    """Print the weights of the existence score, as existence.json has them."""
    from roomgaze_tools.train.existence import fit

    networks = Models.load(models) if models else Models.load()
    output = last_output(networks.detect)
    typer.echo(json.dumps({output: fit(recordings, networks, fitted_weights(output), rounds)}, indent=2))
