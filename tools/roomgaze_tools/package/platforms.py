"""The systems that a package can be built for."""

from dataclasses import dataclass

from roomgaze.core.errors import InputError

RELEASES = {12: 11, 13: 13}  # each Debian release, and the minor version of its Python
GLIBC_MINOR = 36  # Debian 12's
PROCESSORS = {"arm64": "aarch64", "amd64": "x86_64"}


@dataclass(frozen=True)
class Platform:
    """A Debian release on one architecture."""

    debian: int
    architecture: str

    def __post_init__(self) -> None:
        if self.debian not in RELEASES:
            raise InputError(
                f"--debian {self.debian}: not supported. Give {' or '.join(map(str, RELEASES))}."
            )
        if self.architecture not in PROCESSORS:
            raise InputError(
                f"--arch {self.architecture}: not supported. Give {' or '.join(PROCESSORS)}, "
                "as `dpkg --print-architecture` prints it on a 64-bit hub."
            )

    @property
    def python_minor(self) -> int:
        return RELEASES[self.debian]

    @property
    def wheel_platform(self) -> str:
        return f"{PROCESSORS[self.architecture]}-manylinux_2_{GLIBC_MINOR}"
