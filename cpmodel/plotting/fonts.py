"""Fonts for labels in a script that matplotlib's own font lacks, such as Hangul."""

from __future__ import annotations

import warnings
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# matplotlib has this font from version 3.11 on. It draws a box for any letter, and if it is asked
# for by name, matplotlib does not warn of each letter again.
_BOXES = "Last Resort High-Efficiency"


class MissingFontWarning(UserWarning):
    """No font that matplotlib knows can draw a label."""


def choose_fonts(ax: Axes) -> None:
    """Give each label an installed font that has its letters, or warn that there is none."""
    from matplotlib import font_manager, get_cachedir

    legend = ax.get_legend()
    for label in [ax.title, ax.xaxis.label, ax.yaxis.label, *(legend.texts if legend else [])]:
        font = font_manager.get_font(font_manager.findfont(label.get_fontproperties()))
        lacking = {letter for letter in label.get_text() if not font.get_char_index(ord(letter))}
        if not (lacking := lacking - {"\n"}):
            continue
        family = _family_with(frozenset(lacking))
        if family is None:
            message = (
                "No font here can draw some of the labels in a PNG or a PDF. Install one that has "
                "their letters, such as Noto Sans CJK (fonts-noto-cjk) for Korean, Chinese and "
                f"Japanese, and delete matplotlib's list of fonts in {get_cachedir()}"
            )
            warnings.warn(message, MissingFontWarning, stacklevel=1)
            family = _BOXES
        if family in font_manager.get_font_names():
            label.set_fontfamily([*label.get_fontfamily(), family])


@cache
def _family_with(letters: frozenset[str]) -> str | None:
    from matplotlib import font_manager

    for entry in sorted(font_manager.fontManager.ttflist, key=lambda each: "Sans" not in each.name):
        with suppress(OSError, RuntimeError):  # The font may have been removed, or be damaged.
            font = font_manager.get_font(entry.fname)
            if entry.name != _BOXES and all(font.get_char_index(ord(each)) for each in letters):
                return str(entry.name)
    return None
