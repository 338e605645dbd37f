"""roomgaze-tools train"""

from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError

ROLES, PAPERS = ("finder", "detector", "pose", "yaw"), ("voit2006", "fitzpatrick")  # help names the first


def train(
    role: Annotated[
        str,
        typer.Argument(metavar="|".join(ROLES), help="What to train. yaw is always a --network of your own."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE.pt", help="The checkpoint. An unfinished one is resumed.")
    ],
    crops: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Head crops with a labels.csv. Not for a detector."),
    ] = None,
    coco: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="People's keypoints, as COCO has them.")
    ] = None,
    images: Annotated[Path | None, typer.Option(metavar="DIR", help="The photos of --coco.")] = None,
    photos: Annotated[
        int, typer.Option(min=10, help="The most of them to use. Each takes about 1 MB.")
    ] = 4000,
    samples: Annotated[
        Path | None, typer.Option(metavar="DIR", help="What `simulate samples` wrote.")
    ] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The data folder, with photos/.")] = None,
    network: Annotated[
        str | None, typer.Option(metavar="MODULE:FACTORY", help="Builds your own network.")
    ] = None,
    declaration: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="What your own network takes and gives.")
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.pt", help="The first weights. Default, without --samples: the shipped ones."
        ),
    ] = None,
    slim: Annotated[
        bool, typer.Option("--slim", help="Train a narrower pose network, which --start teaches.")
    ] = False,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Default: 500 to tune, and thousands to train.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
) -> None:
    """Tune a shipped network on your own pictures, or train one from the start."""
    if role in PAPERS:
        if not samples or any((crops, coco, images, network, declaration, start, slim)):
            raise InputError(
                f"{role}: give it --samples, and no other source but --data. See docs/papers.md."
            )
        from roomgaze_tools.train import papers

        return papers.train(role, samples, data, out, steps, seed)
    detects = role in ("finder", "detector")
    for wrong, message in [
        (role not in ROLES, f"{role}: no such network. Name one of: {', '.join(ROLES)}."),
        (
            role == "yaw" and not network,
            "--network: missing. A yaw network is your own; the shipped one is pose.",
        ),
        (network and ":" not in network, f"--network {network}: give module:function, importable from here."),
        (declaration and not network, "--declaration: it describes your own network. Add --network."),
        (
            slim and (role != "pose" or network or not (start and samples)),
            "--slim: only for the shipped kind of pose network. Give it --start and --samples.",
        ),
        (bool(coco) != bool(images), "--coco and --images: give both, the annotations and their photos."),
        (detects and (crops or declaration), "--crops and --declaration: not for a detector. Take them out."),
        (detects and not (coco or data), f"{role}: it learns from whole photos. Add --coco and --images."),
        (not (crops or coco or samples or data), f"{role}: nothing to learn from. Add --crops, or --coco."),
    ]:
        if wrong:
            raise InputError(message)
    import numpy as np

    from roomgaze_tools.conversion.calibration import bundled_pictures
    from roomgaze_tools.conversion.rehearsal import rehearsal
    from roomgaze_tools.networks import read_declaration
    from roomgaze_tools.train import loop
    from roomgaze_tools.train.coco import Coco
    from roomgaze_tools.train.material import Material
    from roomgaze_tools.train.run import Run

    declared = read_declaration(declaration) if declaration else None
    material = Material(data, samples, Coco(coco, images, photos) if coco and images else None, crops or ())
    run = Run.plan(role, material, steps, seed, start, network, declared, slim)
    scenes = bundled_pictures("detector")
    loop.train(run, out, (scenes, np.zeros(len(scenes))) if detects else rehearsal())
    typer.echo(
        f"Wrote {out}. Convert it with: roomgaze-tools convert {out}"
        + f" --network {network}" * bool(network)
    )
