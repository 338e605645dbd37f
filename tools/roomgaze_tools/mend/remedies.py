"""The ways to quantize one network, from the cheapest on, each measured on labelled pictures."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze_tools.conversion.calibration import ELEVATIONS_DEG, at_any_height
from roomgaze_tools.conversion.export import to_float
from roomgaze_tools.conversion.graph import Graph
from roomgaze_tools.conversion.quantization import Ranges, extreme_ranges, least_error_ranges, to_int8
from roomgaze_tools.conversion.rewrites import for_any_size
from roomgaze_tools.conversion.source import Source, infer
from roomgaze_tools.mend import tuning
from roomgaze_tools.mend.equalization import equalize
from roomgaze_tools.mend.options import Precision, Remedy
from roomgaze_tools.train.augment import Sensor, jittered
from roomgaze_tools.verify import checks
from roomgaze_tools.verify.checks import Check
from roomgaze_tools.verify.data import Data
from roomgaze_tools.verify.layers import compare_layers, round_each_alone
from roomgaze_tools.verify.limits import Limits
from roomgaze_tools.verify.scores import Figures, Scores, paired, snr_db
from roomgaze_tools.verify.subject import Subject, sampled_inputs, scores_of

# For a network that the labels cannot judge: what its output must keep, and how much more clearly passes.
USABLE_DB, MARGIN_DB = 15.0, 10.0
TUNED_VALUES = 200_000  # of the input, in one step
SHIFT = 0.03  # of a picture's side

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    remedies: list[str]
    float_model: bytes
    ranges: Ranges
    subject: Subject
    scores: dict[str, Scores]
    accuracy: Figures
    output_snr_db: float
    checks: list[Check]
    clear: bool  # whether the whole interval of each loss is within its limit

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


class Search:
    """One network, the pictures that calibrate and tune it, and the data that judges each attempt."""

    def __init__(
        self, source: Source, pictures: Image, data: Data, limits: Limits, allowed: Collection[Precision]
    ) -> None:
        self._source, self._pictures, self._data, self._allowed = source, pictures, data, allowed
        self._inputs, self.sampled = at_any_height(source, pictures), sampled_inputs(source, data)
        self._float_model = to_float(source)
        # Opened before the quantizer opens one, which would let LiteRT announce XNNPACK.
        exact, exported = source.in_torch, source.open(for_any_size(self._float_model), "LiteRT")
        forms = {"torch": exact} | ({"float": exported} if source.contract == "detector" else {})
        self.scores, self._wanted = scores_of(source, forms, data), infer(exact, self.sampled)
        # A network that fails on the data in float too, as an untrained one does, has no accuracy to lose.
        key, first = next(iter(paired(self.scores).items()), ("yaw", {"torch": np.inf}))
        unjudged = replace(limits, max_yaw_loss_deg=None, max_recall_loss_points=None, min_snr_db=USABLE_DB)
        self.limits = limits if checks.within_bound(key, first["torch"], limits) else unjudged
        self.attempts: list[Attempt] = []

    @property
    def best(self) -> Attempt:
        """The first that clearly passes. Or else the least noisy, of those that pass if any does."""
        clear = [attempt for attempt in self.attempts if attempt.clear]
        return clear[0] if clear else max(self.attempts, key=lambda each: (each.passed, each.output_snr_db))

    def try_remedies(self, skipped: Collection[Remedy], each: bool) -> None:
        """It stops at one that clearly passes, unless `each` is to be measured."""
        for _ in self._in_int8(skipped):
            if self.best.clear and not each:
                return
        start = self.best
        for precision in (one for one in Precision if one in self._allowed):
            if each or not self.best.passed:
                self._keep_worst_layers(start, precision)

    def _in_int8(self, skipped: Collection[Remedy]) -> Iterator[Attempt]:
        graph = Graph(self._float_model)
        yield (plain := self._attempt([], graph, extreme_ranges(graph, self._inputs)))
        if any(check.code == "float_layers" for check in plain.checks):
            return
        if Remedy.calibration not in skipped:
            yield self._attempt([Remedy.calibration], graph, least_error_ranges(graph, self._inputs))
        if Remedy.equalization not in skipped:
            equalize(graph, self._inputs)
            yield self._attempt([Remedy.equalization], graph, extreme_ranges(graph, self._inputs))
            if Remedy.calibration not in skipped:
                both = [Remedy.equalization, Remedy.calibration]
                yield self._attempt(both, graph, least_error_ranges(graph, self._inputs))
        if Remedy.tuning in skipped:
            return
        if kinds := tuning.untunable(graph := Graph((start := self.best).float_model)):
            log.info("%s: it cannot be tuned, since it has %s", self._source.name, ", ".join(sorted(kinds)))
            return
        tuning.tune(graph, Graph(start.subject.int8.content), self._lessons())
        yield self._attempt([*start.remedies, Remedy.tuning], graph, start.ranges)

    def _lessons(self) -> Iterator[tuple[Floats, Floats]]:
        """The calibration pictures, ever differently spoilt, and what the network says of them."""
        rng, side_px = np.random.default_rng(0), self._pictures.shape[1]
        sensor, teacher = Sensor(side_px), self._source.in_torch
        while True:
            picks = rng.choice(self._pictures, max(TUNED_VALUES // self._inputs[0].size, 2))
            shifted = (jittered(rng, picture, SHIFT * side_px, rng.random() < 0.5) for picture in picks)
            pictures = np.array([sensor(rng, each, 1.0) if rng.random() < 0.5 else each for each in shifted])
            inputs = self._source.prepared(pictures, rng.uniform(*ELEVATIONS_DEG, len(pictures)))
            yield inputs, infer(teacher, inputs)

    def _keep_worst_layers(self, start: Attempt, precision: Precision) -> None:
        """Twice as many each time. A tensor is finer only if its readers are too."""
        graph, layers = Graph(start.float_model), compare_layers(start.subject, self.sampled)[1:]
        round_each_alone(start.subject, self.sampled, layers)
        layers.sort(key=lambda layer: layer.alone_snr_db or 0)
        tensors = {graph.name(tensor): tensor for tensor in graph.activations()}
        for count in 2 ** np.arange(np.ceil(np.log2(len(layers))) + 1).astype(int):
            kept = {
                each for layer in layers[:count] for each in graph.up_to_next_layers(tensors[layer.tensor])
            }
            names = ", ".join(dict.fromkeys(layer.name for layer in layers[:count]))
            remedy = f"{precision} for {names if count <= 4 else f'{min(count, len(layers))} layers'}"
            if self._attempt([*start.remedies, remedy], graph, start.ranges, kept, precision).passed:
                return

    def _attempt(
        self,
        remedies: Collection[str],
        graph: Graph,
        ranges: Ranges,
        kept: Collection[int] = (),
        precision: Precision = Precision.float,
    ) -> Attempt:
        source, float_model = self._source, graph.content()
        try:
            subject = Subject.of(source, float_model, to_int8(graph, ranges, kept, precision == "float"))
            said = infer(subject.int8, self.sampled)
        except (RuntimeError, ValueError) as error:
            cure = "A detector must run at any size: use convolutions, and no reshape"
            raise InputError(
                f"{source.path}: its int8 model does not run: {str(error).strip().partition(chr(10))[0]} "
                f"{cure if source.contract == 'detector' else 'Use layers that TFLite has in int8'}."
            ) from None
        scores = scores_of(source, {"int8": subject.int8}, self._data)
        accuracy, output_db = paired(self.scores | scores), snr_db(self._wanted, said)
        at_worst = {
            key: own | {"loss": (own["loss_interval"] or [own["loss"]])[-1]} for key, own in accuracy.items()
        }
        found = self._checks(subject, accuracy, output_db)
        margins = self._checks(subject, at_worst, output_db - MARGIN_DB)
        clear = all(check.passed for check in (*found, *margins))
        names = list(map(str, remedies))
        self.attempts.append(
            Attempt(names, float_model, ranges, subject, scores, accuracy, output_db, found, clear)
        )
        verdict = next((check.text for check in found if not check.passed), "it passes")
        log.info("%s with %s: %s", source.name, ", ".join(names) or "no remedy", verdict)
        return self.attempts[-1]

    def _checks(self, subject: Subject, accuracy: Figures, output_db: float) -> list[Check]:
        name = self._source.name
        found = list(checks.int8_checks(name, accuracy, output_db, self.limits))
        if Precision.float not in self._allowed and (layers := Graph(subject.int8.content).float_layers()):
            text = f"layer {', '.join(layers)} is left in float, since it has no int8 kernel"
            return [Check(name, "float_layers", False, text, "Replace it, or add --allow float"), *found]
        return found
