"""roomgaze-tools fit"""

import json
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError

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
    from roomgaze.perception.tracking.existence import fitted_weights
    from roomgaze.perception.vision.detector import last_output
    from roomgaze.perception.vision.models import Models
    from roomgaze_tools.fit.existence import fit

    networks = Models.load(models) if models else Models.load()
    output = last_output(networks.detect)
    typer.echo(json.dumps({output: fit(recordings, networks, fitted_weights(output), rounds)}, indent=2))


@app.command()
def focus(
    data: Annotated[Path, typer.Option(help="The folder that holds focus/ami.")],
    tracks: Annotated[
        list[Path] | None, typer.Argument(help="Labelled tracks CSVs or recordings, to add to the scenes.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the values here.")] = None,
    scenes: Annotated[int, typer.Option(min=4, help="Simulate this many. A quarter are held out.")] = 180,
    steps: Annotated[int, typer.Option(min=0, help="With 0, only ablate the present values.")] = 200,
) -> None:
    """Fit the default focus model, from the values in focus.json, and print what each part is worth."""
    from roomgaze.attention.constants import FITTED
    from roomgaze.files.durable import check_writable, replace_text
    from roomgaze_tools.evaluate.inputs import load_trial
    from roomgaze_tools.evaluate.table import aligned
    from roomgaze_tools.fit.examples import examples_of
    from roomgaze_tools.fit.focus import ablation, fit
    from roomgaze_tools.fit.scenes import split

    if out:
        check_writable(out)
    given = []
    for source in tracks or ():
        if not (examples := list(examples_of(load_trial(source, speech=True)))):
            raise InputError(f"{source}: too few labels to learn from. Fill in its target column.")
        given += examples
    tuning, held_out = split(data, scenes)
    table = fit(json.loads(FITTED.read_bytes()), tuning + given, steps)
    if out:
        replace_text(out, json.dumps(table, indent=2) + "\n")
    else:
        typer.echo(json.dumps(table, indent=2))
    typer.echo(aligned(ablation(table, held_out)))
