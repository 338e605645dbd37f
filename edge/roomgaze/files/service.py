"""Where the installed service keeps its files."""

from pathlib import Path

SERVICE_ROOM, SERVICE_STATE = Path("/etc/roomgaze/room.toml"), Path("/var/lib/roomgaze")
