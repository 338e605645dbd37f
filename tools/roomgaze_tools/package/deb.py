"""A checkout in, `.deb` files out."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress
from roomgaze.perception.vision.models import Models
from roomgaze_tools.package.libraries import LOCK, build_wheel, install_libraries
from roomgaze_tools.package.licences import licences
from roomgaze_tools.package.platforms import GLIBC_MINOR, Platform
from roomgaze_tools.package.programs import run

DEBIAN = Path(__file__).parent / "debian"
LIBRARIES = "usr/lib/roomgaze"
DEBIAN_SYSTEMD = "../python3/dist-packages/systemd"  # python3-systemd, which has no wheel
DOCS = "usr/share/doc/roomgaze"
FROM_DEBIAN = {
    "roomgaze": "usr/bin/roomgaze",
    "preinst": "DEBIAN/preinst",
    "postinst": "DEBIAN/postinst",
    "prerm": "DEBIAN/prerm",
    "postrm": "DEBIAN/postrm",
}
FROM_CHECKOUT = {
    "systemd/roomgaze.service": "usr/lib/systemd/system/roomgaze.service",
    "systemd/roomgaze.sysusers": "usr/lib/sysusers.d/roomgaze.conf",
    "systemd/roomgaze.tmpfiles": "usr/lib/tmpfiles.d/roomgaze.conf",
    "systemd/back-off": "usr/libexec/roomgaze/back-off",
    "README.md": f"{DOCS}/README.md",
    "CHANGELOG.md": f"{DOCS}/CHANGELOG.md",
    "docs": f"{DOCS}/docs",
    "firmware_config": f"{DOCS}/firmware_config",
}


def build_packages(checkout: Path, platforms: Sequence[Platform], revision: int, out: Path) -> Iterator[Path]:
    for name in ("pyproject.toml", LOCK, *FROM_CHECKOUT):
        if not (checkout / name).exists():
            raise InputError(f"{checkout}: it has no {name}. Name a checkout of roomgaze with --source.")
    Models.load(checkout / "edge/roomgaze/bundled/models")  # refuse damaged ones here, not on a hub
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Give --out a folder that can be written.") from None

    with TemporaryDirectory() as scratch:
        wheel = build_wheel(checkout, Path(scratch))
        for platform in progress(platforms, "packages", delay=0):
            version = f"{wheel.name.split('-')[1]}-{revision}+deb{platform.debian}"
            package = out / f"roomgaze_{version}_{platform.architecture}.deb"
            tree = Path(scratch) / "tree"
            install_libraries(wheel, checkout / LOCK, platform, tree / LIBRARIES)
            _lay_out(tree, checkout, platform, version)
            # zstd, because a small hub unpacks it several times as fast as xz.
            command = ("dpkg-deb", "--build", "--root-owner-group", "-Zzstd", "-z9", tree, package)
            run(*command, cure="Build on Debian 12 or later, into a folder with 400 MB free.")
            shutil.rmtree(tree)
            yield package


def _lay_out(tree: Path, checkout: Path, platform: Platform, version: str) -> None:
    for folder, places in ((DEBIAN, FROM_DEBIAN), (checkout, FROM_CHECKOUT)):
        for name, place in places.items():
            (tree / place).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (folder / name).is_dir() else shutil.copyfile)(folder / name, tree / place)
    (tree / LIBRARIES / "systemd").symlink_to(DEBIAN_SYSTEMD)
    (tree / DOCS / "copyright").write_text(licences(tree / LIBRARIES), encoding="utf-8")

    control = Template((DEBIAN / "control").read_text()).substitute(
        version=version,
        architecture=platform.architecture,
        size_kib=sum(path.lstat().st_size for path in tree.rglob("*")) // 1024,
        glibc=f"2.{GLIBC_MINOR}",
        python=f"3.{platform.python_minor}",
        next_python=f"3.{platform.python_minor + 1}",
    )
    (tree / "DEBIAN/control").write_text(control)

    for path in (tree, *tree.rglob("*")):  # whatever the builder's umask
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or _is_a_script(path) else 0o644)


def _is_a_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"
