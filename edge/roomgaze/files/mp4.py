"""Whether an MP4 file is whole. A decoder takes a missing end for the end."""

import struct
from pathlib import Path

TO_THE_END, LARGE = 0, 1  # special sizes of a box (ISO/IEC 14496-12)


def is_cut_short(path: Path) -> bool:
    """The file is a row of boxes, each of which starts with its size and its type."""
    start, end = 0, path.stat().st_size
    with path.open("rb") as file:
        while start + 16 <= end:
            file.seek(start)
            size, kind, large_size = struct.unpack(">I4sQ", file.read(16))
            size = large_size if size == LARGE else size
            if size == TO_THE_END or not kind.isalnum() or (start == 0 and kind != b"ftyp"):
                return False  # it does not say, or is another format
            start += size
    return start > end
