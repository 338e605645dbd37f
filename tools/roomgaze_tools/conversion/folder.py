"""Writing a model folder. It changes only once a whole new one has been built and has run."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import MANIFEST, Entry, Manifest, Models
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.calibration import calibration_inputs
from roomgaze_tools.conversion.export import infer, snr_db, to_float, to_int8
from roomgaze_tools.conversion.source import Source
from roomgaze_tools.networks import CONTRACTS, answer

USABLE_DB = 15.0  # of the output; the shipped networks have over 20


def convert(sources: Sequence[Source], out: Path, calibration: Path | None = None) -> None:
    """Put these networks into the folder `out`. It keeps its others; a new one gets the shipped ones."""
    out = out.resolve()
    exists = (out / MANIFEST).exists()
    if not exists and out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out}: it is in use, and is no model folder. Give --out a new or empty folder.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
            ignore = None if exists else shutil.ignore_patterns("*.md")  # the card is of the shipped ones
            staged = Path(shutil.copytree(out if exists else bundled.MODELS, f"{scratch}/new", ignore=ignore))
            for source in sources:
                recipe = source.recipe | ({"calibration": calibration.name} if calibration else {})
                add_network(staged, replace(source, recipe=recipe), _converted(source, calibration))
            Models.load(staged)
            _swap(staged, out)
    except PermissionError as error:
        raise InputError(f"{out}: {error.strerror}. Give --out a folder that can be written.") from None


def add_network(folder: Path, source: Source, model: bytes) -> None:
    manifest, name, contract = Manifest.read(folder), source.name, CONTRACTS[source.contract]
    (folder / f"{name}.tflite").write_bytes(model)
    shutil.copyfile(source.path, folder / f"{name}.pt")
    manifest.networks[name] = Entry(
        contract=source.contract,
        outputs=source.outputs,
        file=f"{name}.tflite",
        sha256=hashlib.sha256(model).hexdigest(),
        checkpoint=f"{name}.pt",
        checkpoint_sha256=hashlib.sha256(source.path.read_bytes()).hexdigest(),
        input=contract.input,
        output=" ".join(contract.outputs[each] for each in source.outputs),
        recipe=source.recipe,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n")


def _converted(source: Source, calibration: Path | None) -> bytes:
    usual = calibration_inputs(source.contract)
    inputs = calibration_inputs(source.contract, calibration) if calibration else usual
    try:
        model = to_int8(to_float(source.network, usual[0]), inputs)
        trial = usual[:7, : CONTRACTS[source.contract].other_height_px]
        exact, rough = answer(source.network, trial), infer(Network(model), trial)
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from None
    except (RuntimeError, ValueError):
        raise InputError(
            f"{source.path}: the model runs at one input size only. Use convolutions, and no reshape."
        ) from None
    if (found_db := snr_db(exact, rough)) < USABLE_DB:
        cure = (
            f"Put typical pictures in {calibration}" if calibration else "Avoid layers with very wide ranges"
        )
        raise InputError(f"{source.path}: in int8 its output has too much noise ({found_db:.0f} dB). {cure}.")
    return model


def _swap(staged: Path, out: Path) -> None:
    old = staged.with_name("old")
    try:
        if out.exists():
            out.rename(old)
        staged.rename(out)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
