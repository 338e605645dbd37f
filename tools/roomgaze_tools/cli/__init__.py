"""The `roomgaze-tools` command. Each command imports its heavy libraries only when it runs."""

import typer

from roomgaze.cli.runner import Version, run_app
from roomgaze_tools.cli import adapt, convert, evaluate, fit, label, package, simulate, train, verify

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
app.add_typer(simulate.app, name="simulate")
app.command()(train.train)
app.add_typer(fit.app, name="fit")
app.command()(convert.convert)
app.command()(verify.verify)
app.command()(evaluate.evaluate)
app.command()(label.label)
app.command()(adapt.adapt)
app.command()(package.package)


@app.callback()
def options(_version: Version = False) -> None:
    """Tools for engineers."""


def main() -> None:
    run_app(app, extra="tools")
