"""A small picture of a board that is too large to draw square by square."""

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, locate
from cpmodel.board.wording import plural
from cpmodel.plotting.frame import page
from cpmodel.plotting.look import INK, SHADES

TILES = 50  # Along the longer side.
PIXELS = 9


def draw_overview(board: Board, bishops: Ints, caption: str) -> str:
    """Tiles shaded by their share of usable squares, with a dot where there is a bishop."""
    side = -(-max(board.shape) // TILES)
    usable = board.usable
    tiles = [
        [usable[top : top + side, left : left + side] for left in range(0, board.shape[1], side)]
        for top in range(0, board.shape[0], side)
    ]
    shares = np.array([[np.count_nonzero(tile) / tile.size for tile in row] for row in tiles])
    shades = np.rint((1 - shares) * (len(SHADES) - 1))
    occupied = np.zeros(shades.shape, bool)
    occupied[bishops[:, 0] // side, bishops[:, 1] // side] = True

    layers = [
        f'<path d="{_path(locate(shades == level), "h1v1h-1z")}" fill="{colour}"/>'
        for level, colour in enumerate(SHADES)
    ]
    dots = _path(locate(occupied), "m.5 .5h.01")
    layers.append(f'<path d="{dots}" stroke="{INK}" stroke-width=".5" stroke-linecap="round"/>')
    legend = {
        "all usable": f'<rect width="20" height="20" fill="{SHADES[0]}" stroke="{SHADES[-1]}"/>',
        "none usable": f'<rect width="20" height="20" fill="{SHADES[-1]}"/>',
    }
    if len(bishops):
        legend["holds a bishop"] = '<circle cx="10" cy="10" r="4"/>'
    detail = "In tiles of {:,}×{:,}; {}, {:,} fixed".format(
        *tiles[0][0].shape, plural(board.wall_count, "wall"), len(board.fixed_array)
    )
    body = f'<g transform="scale({PIXELS})">{"".join(layers)}</g>'
    return page(body, len(tiles[0]) * PIXELS, len(tiles) * PIXELS, [caption, detail], legend)


def _path(tiles: Ints, outline: str) -> str:
    return "".join(f"M{column} {row}{outline}" for row, column in tiles.tolist())
