"""Rigged glTF people, turned into the room's axes: at rest they face +x, with +z up."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from pygltflib import GLTF2

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze_tools.simulate.mesh import Mesh, Texture

Split: TypeAlias = Literal["train", "validation", "test"]

JOINTS = 24
HIPS, CHEST, NECK, HEAD, EYES = 0, 3, 4, 5, [22, 23]
PARENTS = (-1, 0, 1, 2, 3, 4, 3, 6, 7, 8, 0, 10, 11, 12, 3, 14, 15, 16, 0, 18, 19, 20, 5, 5)
# (joints, joints): whether the second's bone lies on the way from the hips to the first.
ANCESTRY = np.linalg.inv(np.eye(JOINTS) - (np.c_[list(PARENTS)] == np.arange(JOINTS)))
EARS_BEHIND_EYES_M = 0.06  # from the avatars' own notes
VALIDATION_EVERY = 16  # of the training identities, in order of name
SOLID_MATERIALS = ("skin", "body", "clothes", "shoes", "eyes")
_FROM_GLTF = [2, 0, 1]
_COMPONENTS = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


@dataclass(frozen=True, eq=False)
class Part:
    material: str
    mesh: Mesh
    bust: Mesh  # only what a head crop can show
    texture: Texture


@dataclass(frozen=True, eq=False)
class Avatar:
    """One file, read on first use."""

    path: Path
    traits: Mapping[str, Any]  # its row of the manifest

    @cached_property
    def bones_m(self) -> Floats:
        """Each joint's offset from its parent at rest, (joints, 3)."""
        return np.array([node.translation for node in self._gltf.nodes[:JOINTS]])[:, _FROM_GLTF]

    @cached_property
    def rest_m(self) -> Floats:
        """Each joint's position at rest, (joints, 3)."""
        return ANCESTRY @ self.bones_m

    @cached_property
    def head_center_m(self) -> Floats:
        return np.asarray(self.rest_m[EYES].mean(axis=0) - (EARS_BEHIND_EYES_M, 0.0, 0.0))

    @cached_property
    def parts(self) -> list[Part]:
        return [self._part(primitive) for primitive in self._gltf.meshes[0].primitives]

    @cached_property
    def _gltf(self) -> Any:
        return GLTF2.load_binary(self.path)

    def _part(self, primitive: Any) -> Part:
        attributes, material = primitive.attributes, self._gltf.materials[primitive.material]
        vertices = np.column_stack(
            [
                self._array(attributes.POSITION)[:, _FROM_GLTF],
                self._array(attributes.NORMAL)[:, _FROM_GLTF],
                self._array(attributes.TEXCOORD_0),
                self._array(attributes.JOINTS_0),
                self._array(attributes.WEIGHTS_0) / np.float32(255),
            ]
        )
        triangles = self._array(primitive.indices).reshape(-1, 3)
        upper = vertices[triangles, 2].max(axis=1) > self.rest_m[HIPS, 2] - 0.15
        source = self._gltf.textures[material.pbrMetallicRoughness.baseColorTexture.index].source
        encoded = np.frombuffer(self._bytes(self._gltf.images[source].bufferView), np.uint8)
        pixels = cv2.cvtColor(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)), cv2.COLOR_BGR2BGRA)
        whole = Mesh(vertices, triangles, solid=material.name in SOLID_MATERIALS)
        return Part(material.name, whole, Mesh(vertices, triangles[upper]), Texture(pixels))

    def _array(self, index: int) -> NDArray[Any]:
        accessor = self._gltf.accessors[index]
        shape = (accessor.count, _WIDTHS[accessor.type])
        kind = _COMPONENTS[accessor.componentType]
        return np.ndarray(shape, kind, self._bytes(accessor.bufferView), accessor.byteOffset or 0)

    def _bytes(self, index: int) -> bytes:
        view = self._gltf.bufferViews[index]
        return bytes(self._gltf.binary_blob()[view.byteOffset : view.byteOffset + view.byteLength])


def some_people(avatars: Sequence[Avatar], count: int | None, seed: int) -> list[Avatar]:
    """One avatar each of `count` identities, or of all."""
    identities = list({avatar.traits["identity"]: avatar for avatar in avatars}.values())
    return [identities[i] for i in np.random.default_rng(seed).permutation(len(identities))[:count]]


def load_avatars(data: Path, split: Split) -> list[Avatar]:
    """The avatars of one split. Validation identities are set aside from the manifest's `train`."""
    manifest = data / "avatars" / "manifest.json"
    if not manifest.is_file():
        raise InputError(f"{manifest}: no such file. Give --data the folder that holds avatars/ and photos/.")
    rows = json.loads(manifest.read_bytes())
    aside = sorted({row["identity"] for row in rows if row["split"] == "train"})[::VALIDATION_EVERY]
    return [
        Avatar(manifest.parent / row["file"], row)
        for row in rows
        if ("validation" if row["identity"] in aside else row["split"]) == split
    ]
