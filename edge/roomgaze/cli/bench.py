"""`roomgaze bench`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roomgaze.core.rate import TICK_HZ

if TYPE_CHECKING:
    from roomgaze.messages import JsonObject


def bench(
    recording: Annotated[
        Path | None, typer.Argument(metavar="[RECORDING]", help="Default: the bundled one.")
    ] = None,
    room_file: Annotated[
        Path | None, typer.Option("--room", metavar="ROOM.toml", help="Time its models and [networks].")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
) -> None:
    """Time the pipeline, and say how many people and cameras this hub can hold.

    Stop a running hub first, or the two will slow each other.
    """
    from roomgaze import bundled
    from roomgaze.capture.recording import Recording
    from roomgaze.commands.bench import Timing
    from roomgaze.config import RoomFile, read_room
    from roomgaze.messages import encode

    own = read_room(room_file) if room_file else RoomFile.bare("bench")
    room = own if recording else read_room(bundled.DEMO / "room.toml")
    report = Timing.of(Recording(recording or bundled.DEMO), room, own.load_models()).report()
    typer.echo(encode(report) if as_json else _text(report))


def _text(report: "JsonObject") -> str:
    from roomgaze.perception.tracking import MAX_PEOPLE

    return "\n".join(
        [
            "{ticks} ticks of {cameras} cameras and {mean_people} people, on {runtime}".format(**report),
            *(f"  {name:<8}{each:7.2f} ms" for name, each in report["stages_ms"].items()),
            "Tick, decoding aside: median {tick_median_ms} ms, 99th percentile {tick_p99_ms} ms".format(
                **report
            ),
            "CPU, with decoding: {cpu_percent_of_one_core}% of one core, of {cores}".format(**report),
            "Memory: {peak_memory_mb} MB".format(**report),
            f"At {TICK_HZ:.0f} fps, with streams like these, this hub can hold about:",
            *(
                f"  {each['cameras']} cameras: {each['people']} people"
                + " (the limit)" * (each["people"] == MAX_PEOPLE)
                for each in report["capacity"]
            ),
        ]
    )
