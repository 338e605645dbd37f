"""The stored fingerprints of a calibration's views. Each is filed under a digest of its camera's
lens and pose, so it lapses when that camera is calibrated again."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pydantic import TypeAdapter

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import describe
from roomgaze.files.durable import replace_text
from roomgaze.files.validation import read_text
from roomgaze.geometry.camera import Camera

StoredViews: TypeAlias = dict[str, str]

SHAPE, LEVELS = (18, 32, 2), 127


def encode_views(cameras: Sequence[Camera], fingerprints: Mapping[int, Floats]) -> StoredViews:
    """The fingerprints are by the index of their camera."""
    return {
        _key(cameras[index]): base64.b64encode(np.rint(LEVELS * each).astype(np.int8).tobytes()).decode()
        for index, each in fingerprints.items()
    }


def decode_views(cameras: Sequence[Camera], stored: StoredViews) -> dict[int, Floats]:
    """A damaged one is left out, and so is learnt again."""
    fingerprints: dict[int, Floats] = {}
    for index, camera in enumerate(cameras):
        with suppress(KeyError, ValueError):
            levels = np.frombuffer(base64.b64decode(stored[_key(camera)]), np.int8)
            fingerprints[index] = levels.reshape(SHAPE).astype(np.float32) / LEVELS
    return fingerprints


def read_views(calibration: Path) -> StoredViews:
    """Those beside a calibration file, if there are any."""
    with suppress(InputError, ValueError):
        return TypeAdapter(StoredViews).validate_json(read_text(_beside(calibration)))
    return {}


def write_views(calibration: Path, views: StoredViews) -> None:
    replace_text(_beside(calibration), json.dumps(views, indent=1) + "\n")


def _beside(calibration: Path) -> Path:
    return calibration.with_name(f"{calibration.stem}.views.json")


def _key(camera: Camera) -> str:
    geometry = [value for key, value in describe(camera).items() if key not in ("name", "delay_s")]
    return hashlib.sha256(json.dumps(geometry).encode()).hexdigest()[:16]
