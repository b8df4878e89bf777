"""The frame around a picture: a white ground, captions and a legend."""

from html import escape

from cpmodel.plotting.look import EDGE, INK

MARGIN = 8
LINE = 22
LETTER = 7.4  # A generous average width at this font size.


def page(body: str, width: int, height: int, captions: list[str], legend: dict[str, str]) -> str:
    """`legend` maps a word to its picture, 20 units square."""
    parts = [body, f'<rect width="{width}" height="{height}" fill="none" stroke="{EDGE}"/>']
    y = height
    for caption in captions:
        y += LINE
        parts.append(f'<text y="{y - 4}">{escape(caption)}</text>')
    x = 0.0
    for word, picture in legend.items():
        parts.append(f'<g transform="translate({x:.0f} {y + 3}) scale(.8)">{picture}</g>')
        parts.append(f'<text x="{x + 20:.0f}" y="{y + 16}">{word}</text>')
        x += 30 + LETTER * len(word)
    wide = round(max(width, x, LETTER * max(map(len, captions)))) + 2 * MARGIN
    tall = y + (LINE if legend else 0) + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide}" height="{tall}" '
        f'viewBox="0 0 {wide} {tall}" role="img" font-family="sans-serif" font-size="13">'
        f"<title>{escape(captions[0])}</title>"
        f'<rect width="{wide}" height="{tall}" fill="#fff"/>'
        f'<g transform="translate({MARGIN} {MARGIN})" fill="{INK}">{"".join(parts)}</g></svg>\n'
    )
