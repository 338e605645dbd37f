"""The `roomgaze-tools` command. Each command imports its heavy libraries only when it runs."""

import typer

from roomgaze import bundled
from roomgaze.cli.runner import run_app
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.cli import adapt, convert, evaluate, fit, label, package, simulate, train, verify

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, help="Tools for engineers."
)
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
def _silence_xnnpack() -> None:
    # LiteRT announces XNNPACK as it loads its first model. `Network` hides that; the quantizer would not.
    if models := list(bundled.MODELS.glob("*.tflite")):
        Network(min(models, key=lambda path: path.stat().st_size).read_bytes(), "LiteRT")


def main() -> None:
    run_app(app, extra="tools")
