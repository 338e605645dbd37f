"""roomgaze-tools simulate"""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress
from roomgaze_tools.simulate.scene import Scene

app = typer.Typer(no_args_is_help=True, help="Render training samples, or recordings with exact truth.")

Data = Annotated[Path, typer.Option(help="The folder that holds avatars/ and photos/.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
People = Annotated[int | None, typer.Option(min=1, help="Use only this many of the avatars.")]
Night = Annotated[bool, typer.Option(help="Grey, noisy pictures by the cameras' infrared lamps.")]
Slow = Annotated[bool, typer.Option(help="5 fps, which renders in a third of the time.")]
Video = Annotated[bool, typer.Option(help="Without it, write a tracks.csv with errors like perception's.")]


def unused(out: Path) -> Path:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out}: it is in use, and would be overwritten. Name a new or empty folder.")
    return out


Out = Annotated[Path, typer.Argument(callback=unused, help="A new folder.")]
VALIDATION_SHARE = 1 / 40


@app.command()
def samples(
    out: Out,
    data: Data,
    busts: Annotated[int, typer.Option(min=40, help="Cut-out heads and shoulders.")] = 70_000,
    scenes: Annotated[int, typer.Option(min=40, help="Cluttered rooms with people.")] = 6_000,
    people: People = None,
    seed: Seed = 0,
) -> None:
    """Render the samples that `train` needs, from the training avatars."""
    from roomgaze_tools.conversion.calibration import write_calibration_set
    from roomgaze_tools.conversion.rehearsal import write_rehearsal
    from roomgaze_tools.simulate.samples import Samples, render_samples

    render_samples(data, out / "train", "train", busts, scenes, seed, people)
    few = (round(count * VALIDATION_SHARE) for count in (busts, scenes))
    render_samples(data, out / "validation", "validation", next(few), next(few), seed)
    write_calibration_set(Samples.load(out / "train"), out / "sheets")
    write_rehearsal(Samples.load(out / "train"), out / "rehearsal")


@app.command()
def meeting(
    out: Out,
    data: Data,
    people: Annotated[int, typer.Option(min=2)] = 4,
    seconds: Annotated[float, typer.Option(min=1, max=3600)] = 120,
    seated: Annotated[int, typer.Option(min=0, help="How many are at the table from the start.")] = 0,
    scene: Annotated[
        Scene,
        typer.Option(
            help="seated; people: only people are targets; moving: a latecomer, a talk, a seat change."
        ),
    ] = Scene.SEATED,
    ami: Annotated[
        str | None,
        typer.Option(metavar="MEETING", help="Take looks and speech from this AMI meeting, such as IS1006b."),
    ] = None,
    ami_start: Annotated[float, typer.Option(min=0, help="The second of that meeting to start at.")] = 120,
    night: Night = False,
    odd: Annotated[bool, typer.Option(help="Steep cameras, dim green light and odd helmets.")] = False,
    slow: Slow = False,
    take: Annotated[int, typer.Option(min=0, help="Other footage of the same room and people.")] = 0,
    video: Video = True,
    seed: Seed = 0,
) -> None:
    """Render a meeting of test avatars as a recording, with truth.csv and room.toml."""
    import numpy as np

    from roomgaze.perception.tracking import MAX_PEOPLE
    from roomgaze_tools.simulate.ami import PARTICIPANTS, read_looks, read_speech
    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.meeting import FPS, plan_meeting
    from roomgaze_tools.simulate.oddities import made_odd
    from roomgaze_tools.simulate.recording import write_recording
    from roomgaze_tools.simulate.staging import MIN_MOVING_S

    if people > MAX_PEOPLE:
        raise InputError(f"--people {people}: a hub follows {MAX_PEOPLE} at most. Give fewer.")
    if ami and people != len(PARTICIPANTS):
        raise InputError(f"--people {people}: an AMI meeting has {len(PARTICIPANTS)}. Leave --people out.")
    if scene is Scene.MOVING and (seconds < MIN_MOVING_S or people < 3):
        raise InputError(
            f"--scene moving: too little for it. Give it {MIN_MOVING_S:.0f} s and 3 people, or more."
        )
    time_s = ami_start + np.arange(round(seconds * FPS)) / FPS
    looks, speech = (read_looks(data, ami, time_s), read_speech(data, ami, time_s)) if ami else (None, None)
    plan = plan_meeting(load_avatars(data, "test"), people, seconds, seed, seated, scene, looks, take, speech)
    plan = made_odd(plan, seed) if odd else plan
    plan = plan.thinned(3) if slow else plan
    write_recording(plan, out, seed, out.name, night, odd, video)


@app.command()
def evening(
    out: Out,
    data: Data,
    people: Annotated[int, typer.Option(min=1, max=3)] = 2,
    seconds: Annotated[float, typer.Option(min=1, max=3600)] = 300,
    night: Night = False,
    slow: Slow = False,
    video: Video = True,
    seed: Seed = 0,
) -> None:
    """Render an evening before the TV: people watch, read, talk, doze and look at a lamp."""
    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.evening import plan_evening
    from roomgaze_tools.simulate.recording import write_recording

    planned = plan_evening(data, load_avatars(data, "test"), people, seconds, seed)
    plan = planned.meeting.thinned(3) if slow else planned.meeting
    write_recording(plan, out, seed, out.name, night, video=video)
    planned.write_story(out / "story.csv")


@app.command()
def lounge(
    out: Out,
    data: Data,
    people: Annotated[int, typer.Option(min=0, max=3)] = 0,
    seconds: Annotated[float, typer.Option(min=1, max=3600)] = 120,
    mirror: bool = False,
    lively: Annotated[
        bool, typer.Option(help="A dog roams, a fan turns, and the light is switched.")
    ] = False,
    night: Night = False,
    seed: Seed = 0,
) -> None:
    """Render, at 5 fps, a lounge with a playing TV, posters, a coat stand and a dog."""
    import numpy as np

    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.homes import made_lively
    from roomgaze_tools.simulate.lounge import plan_lounge
    from roomgaze_tools.simulate.recording import write_recording

    plan = plan_lounge(data, load_avatars(data, "test"), people, seconds, mirror, seed)
    plan = made_lively(plan, np.random.default_rng(seed)) if lively else plan
    write_recording(plan, out, seed, out.name, night)


@app.command()
def nap(
    out: Out, data: Data, seconds: Annotated[float, typer.Option(min=1, max=3600)] = 1200, seed: Seed = 0
) -> None:
    """Render, at 5 fps, a nap on the sofa with the face hidden, and a change to infrared half way."""
    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.homes import plan_nap
    from roomgaze_tools.simulate.recording import write_recording

    write_recording(plan_nap(data, load_avatars(data, "test"), seconds, seed), out, seed, out.name)


@app.command()
def visits(
    out: Out,
    data: Data,
    rooms: Annotated[int, typer.Option(min=1, max=1000)] = 36,
    seconds: Annotated[float, typer.Option(min=1, max=600)] = 20,
    seed: Seed = 0,
) -> None:
    """Render short recordings of validation avatars in dim, cluttered rooms, for `fit existence`."""
    import numpy as np

    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.furniture import opaque
    from roomgaze_tools.simulate.homes import plan_visit
    from roomgaze_tools.simulate.recording import film_meeting
    from roomgaze_tools.simulate.renderer import Lighting
    from roomgaze_tools.train.real import coco_people

    avatars = load_avatars(data, "validation")
    photos = [opaque(each.picture) for each in coco_people(data, "validation") if len(each.figures) == 0]
    for number in progress(range(rooms), "rooms"):
        rng, name = np.random.default_rng([seed, number]), f"{number:02}"
        lighting = Lighting.random(rng, rng.random()).dimmed(np.exp(rng.uniform(-1.8, 0)))
        film_meeting(plan_visit(data, avatars, photos, seconds, rng), out / name, name, lighting, rng)


@app.command()
def walk(
    out: Out, data: Data, seconds: Annotated[float, typer.Option(min=1, max=600)] = 90, seed: Seed = 0
) -> None:
    """Render, at 10 fps, a calibration walk before late cameras with lenses of 60° to 120°."""
    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.lounge import plan_walk
    from roomgaze_tools.simulate.recording import write_recording

    plan = plan_walk(data, load_avatars(data, "test"), seconds, seed)
    write_recording(plan, out, seed, out.name)
    typer.echo(f"The walker is {plan.actors[0].bodies[0].avatar.traits['height_m']:.2f} m tall.")


@app.command()
def turns(
    out: Out,
    data: Data,
    people: People = None,
    repeats: Annotated[int, typer.Option(min=1, max=20, help="Of each kind of movement, by each.")] = 3,
    train: Annotated[bool, typer.Option(help="Use the training avatars, and not the test ones.")] = False,
    seed: Seed = 0,
) -> None:
    """Render a video for `label` of each avatar, who turns and shifts their head."""
    from roomgaze_tools.photos import pictures_of_nobody
    from roomgaze_tools.simulate.avatar import load_avatars, some_people
    from roomgaze_tools.simulate.turns import write_turns

    avatars = some_people(load_avatars(data, "train" if train else "test"), people, seed)
    write_turns(avatars, pictures_of_nobody(data), out, repeats, seed)


@app.command()
def crops(
    out: Out, data: Data, count: Annotated[int, typer.Option(min=1, max=20_000)] = 1521, seed: Seed = 0
) -> None:
    """Render labelled crops of test avatars, for `verify --data`."""
    from roomgaze_tools.crops import write_crops
    from roomgaze_tools.simulate.avatar import load_avatars
    from roomgaze_tools.simulate.stills import stills

    cut = (crop for still in stills(load_avatars(data, "test"), seed) for crop in still.crops())
    write_crops(list(progress(islice(cut, count), "crops", count)), out)
