"""A model folder: the networks that have changed, the whole pipeline, and both against a baseline."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from roomgaze import bundled
from roomgaze.perception.vision.models import Entry, Manifest, Models
from roomgaze_tools.verify import checks
from roomgaze_tools.verify.angles import crop_scores
from roomgaze_tools.verify.data import Data
from roomgaze_tools.verify.inspection import inspect
from roomgaze_tools.verify.limits import Limits
from roomgaze_tools.verify.report import Report
from roomgaze_tools.verify.rooms import Replay, detection_scores
from roomgaze_tools.verify.scores import Figures, paired
from roomgaze_tools.verify.subject import Subject, checkpoint_of, scores_of

log = logging.getLogger(__name__)


def verify(
    folder: Path,
    data: Data,
    limits: Limits,
    factories: Sequence[str] = (),
    baseline: Path | None = None,
    everything: bool = False,
) -> Report:
    """With `everything`, networks that have not changed are checked too."""
    models, manifest, before = Models.load(folder), Manifest.read(folder), baseline and Models.load(baseline)
    roles: dict[str, str] = manifest.roles.model_dump()
    for entry in manifest.networks.values():
        checkpoint_of(folder, entry)
    names = list(manifest.networks) if everything else _unproven(folder, baseline, data)
    subjects = {name: Subject.load(folder, name, factories) for name in names}
    report = Report(limits, unchanged=[name for name in dict.fromkeys(roles.values()) if name not in names])
    # Opened again, since other threads score the detector meanwhile.
    opened = {name: each.source.open(each.float_model.content) for name, each in subjects.items()}
    floats = {role: opened[name] for role, name in roles.items() if name in opened}
    forms = {"float": floats and replace(models, **floats), "int8": models, "baseline": before}
    replay = Replay({name: form for name, form in forms.items() if form}, data)
    for name, subject in subjects.items():
        log.info("Checking %s", name)
        scores = scores_of(subject.source, subject.forms, data, replay.ticks())
        report.networks[name], found = inspect(name, subject, data, limits, scores)
        report.networks[name]["remedies"] = manifest.networks[name].recipe.get("remedies", [])
        report.checks += found

    log.info("Checking the whole pipeline")
    replayed = replay.scores()
    report.pipeline = paired({name: own for name, own in replayed.items() if name != "baseline"})
    report.checks += checks.bound_checks("pipeline", report.pipeline, limits)

    if before:
        log.info("Comparing with %s", baseline)
        report.baseline = dict(_against(before, models, roles, data))
        report.baseline["pipeline"] = paired({"baseline": replayed["baseline"], "model": replayed["int8"]})
        for name, figures in report.baseline.items():
            report.checks += checks.regression_checks(name, figures, limits)
    return report


def _unproven(folder: Path, baseline: Path | None, data: Data) -> list[str]:
    """The networks that are neither a shipped one nor the baseline's.

    Those in a role count too where the shipped folder itself is verified, or where the data is new to them.
    """
    manifest, known = Manifest.read(folder), [bundled.MODELS, *filter(None, [baseline])]
    proven = [_essence(entry) for each in known for entry in Manifest.read(each).networks.values()]
    roles = manifest.roles.model_dump().values() if data.folder or folder.samefile(bundled.MODELS) else ()
    return [
        name for name, entry in manifest.networks.items() if name in roles or _essence(entry) not in proven
    ]


def _essence(entry: Entry) -> tuple[object, ...]:
    return entry.sha256, entry.checkpoint_sha256, entry.declaration


def _against(
    before: Models, after: Models, roles: dict[str, str], data: Data
) -> Iterator[tuple[str, Figures]]:
    """Each network that differs, against the one that had its role."""
    if before.detect.content != after.detect.content:
        forms = {"baseline": before.detect, "model": after.detect}
        yield roles["detect"], paired(detection_scores(forms, data.views()))
    for name, role in {roles["follow"]: "follow", roles["yaw"]: "yaw"}.items():
        old, new = getattr(before, role), getattr(after, role)
        if (old.content, old.declaration) != (new.content, new.declaration):
            yield name, paired({"baseline": crop_scores(old, data), "model": crop_scores(new, data)})
