"""`roomgaze check`."""

import logging
import os
import pwd
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.files.service import SERVICE_ROOM


def check(
    room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="The room file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Test a room file, its models, calibration, targets, zones, cameras and broker.

    Each failure comes with its cure. It is safe beside a running hub.
    """
    from roomgaze.hub.check import check_room
    from roomgaze.messages import SCHEMA, encode

    logging.getLogger("roomgaze").setLevel(logging.WARNING)
    _become_the_service(room_file)
    findings = []
    for finding in check_room(room_file):
        findings.append(finding)
        if not as_json:
            verdict = "warning" if finding.warning else "ok" if finding.ok else "FAILED"
            typer.echo(f"{verdict:<8}{finding.message}")
    ok = all(finding.ok for finding in findings)
    if as_json:
        typer.echo(
            encode({"schema": SCHEMA, "ok": ok, "checks": [each._asdict() for each in findings]}).encode()
        )
    raise typer.Exit(0 if ok else 1)


def _become_the_service(room_file: Path) -> None:
    """Run as the service's user: root can read files that the service cannot, and would pass them."""
    if os.geteuid() == 0 and room_file.resolve() == SERVICE_ROOM:
        with suppress(KeyError):
            user = pwd.getpwnam("roomgaze")
            os.setgroups([])
            os.setgid(user.pw_gid)
            os.setuid(user.pw_uid)
