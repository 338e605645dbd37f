"""All scores as plain data, and as text."""

from collections.abc import Sequence
from typing import Any

from roomgaze_tools.evaluate.boxes import BoxScore
from roomgaze_tools.evaluate.focus import MODELS, FocusScore
from roomgaze_tools.evaluate.heads import HeadScore
from roomgaze_tools.evaluate.trial import Trial

Figures = dict[str, Any]


def score(trials: Sequence[Trial]) -> Figures:
    """The figures of each input, and of all of them pooled: what `--json` prints."""
    heads = [trial.heads for trial in trials if trial.heads]
    boxes = [trial.boxes for trial in trials if trial.boxes]
    focus = [FocusScore.of(trial) for trial in trials]
    return {
        "inputs": [
            {
                "name": trial.name,
                "heads": trial.heads and trial.heads.figures(),
                "boxes": trial.boxes and trial.boxes.figures(),
                "focus": own.figures(),
            }
            for trial, own in zip(trials, focus, strict=True)
        ],
        "total": {
            "name": "total",
            "heads": HeadScore.pooled(heads).figures() if heads else None,
            "boxes": BoxScore.pooled(boxes).figures() if boxes else None,
            "focus": FocusScore.pooled(focus).figures(),
        },
    }


def tables(scores: Figures) -> str:
    """A table for heads, for boxes and for focus, each if there is something to put in it."""
    entries = scores["inputs"] + [scores["total"]] * (len(scores["inputs"]) > 1)
    parts = [
        [{"input": entry["name"], **cells(entry[part])} for entry in entries if entry[part]]
        for part, cells in (("heads", head_cells), ("boxes", box_cells), ("focus", focus_cells))
    ]
    return "\n\n".join(aligned(rows) for rows in parts if rows)


def head_cells(heads: Figures) -> dict[str, str]:
    return {
        "frames": str(heads["frames"]),
        "found": f"{heads['found']}/{heads['heads']} {figure_text(heads['found_share'], '{:.1%}')}",
        "ghosts/frame": figure_text(heads["ghosts_per_frame"], "{:.3f}"),
        "ghosts": str(heads["ghosts"]),
        "most at once": str(heads["most_people"]),
        "id switches": str(heads["id_switches"]),
        "IDF1": figure_text(heads["idf1"], "{:.1%}"),
        "position": figure_text(heads["position_error_m"], "{:.3f} m"),
        "yaw error": figure_text(heads["yaw_error_deg"], "{:.1f}°"),
        "95% interval": figure_text(heads["yaw_error_interval_deg"], "{0[0]:.1f}° to {0[1]:.1f}°"),
        "≤10°": figure_text(heads["within_10_deg"], "{:.1%}"),
        "≤20°": figure_text(heads["within_20_deg"], "{:.1%}"),
        "≤2 sigma": figure_text(heads["within_2_sigma"], "{:.1%}"),
        "trunk error": figure_text(heads["trunk_error_deg"], "{:.1f}°"),
        "posture": figure_text(heads["posture_right"], "{:.1%}"),
    }


def box_cells(boxes: Figures) -> dict[str, str]:
    return {
        "moments": str(boxes["moments"]),
        "boxes found": f"{boxes['found']}/{boxes['plain']} {figure_text(boxes['found_share'], '{:.1%}')}",
        "ghosts/moment": figure_text(boxes["ghosts_per_moment"], "{:.2f}"),
    }


def focus_cells(focus: Figures) -> dict[str, str]:
    return {
        "labelled": str(focus["labelled"]),
        **{title: f"{focus[model]['accuracy']:.1%}" for model, title in MODELS.items()},
        "default's 95% interval": figure_text(focus["habit"]["interval"], "{0[0]:.1%} to {0[1]:.1%}"),
    }


def aligned(rows: Sequence[dict[str, str]]) -> str:
    """Rows under their keys, the first column to the left and the others to the right."""
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in lines
    )


def figure_text(figure: object, pattern: str) -> str:
    return "-" if figure is None else pattern.format(figure)
