"""The subcommands of `roomgaze`. Each imports what it needs once it runs, so none waits for another's."""

import os

import typer

from roomgaze.cli import addon, bench, calibrate, check, demo, record, replay, run, setup, support
from roomgaze.cli.runner import Version, run_app

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
app.command()(run.run)
app.command()(setup.setup)
app.add_typer(calibrate.app, name="calibrate")
app.command()(check.check)
app.command()(bench.bench)
app.command()(demo.demo)
app.command()(record.record)
app.command()(replay.replay)
app.command()(support.support)
app.command(hidden=True)(addon.addon)


@app.callback()
def options(_version: Version = False) -> None:
    """Who looks at whom or what in a room, from IP cameras to MQTT."""


def main() -> None:
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"  # waking its pool costs more than the pool saves
    run_app(app, extra="calibrate")
