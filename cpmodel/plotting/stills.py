"""Shows a widget so that a saved notebook still has its picture when the kernel is gone."""

from base64 import b64encode
from html import escape
from typing import Any

from IPython.display import display

_display: Any = display  # IPython gives it no types.

# Jupyter prefers a widget to any picture in the same output, even if the widget is dead. So the
# picture is an output of its own. While the widget lives it hides the picture, and otherwise the
# picture hides the widget's error message.
_PAGE = """<style>
body:has(.live-{id}:not(.jupyter-widgets-disconnected)) .still-{id} {{ display: none }}
.jp-OutputArea-child:has(.still-{id}) + :not(:has(.live-{id}:not(.jupyter-widgets-disconnected))),
.jp-OutputArea-child:has(.still-{id}):has(+ * .live-{id}:not(.jupyter-widgets-disconnected))
{{ display: none }}
</style><div class="still-{id}"><img alt="{advice}" src="data:{kind};base64,{data}">{note}</div>"""


def show_with_still(widget: Any, still: bytes | str, advice: str, text: str = "") -> None:
    """Display `widget` under `still`, which is a PNG that shows `advice`, or else an SVG."""
    widget.add_class(f"live-{widget.model_id}")
    bundle = widget._repr_mimebundle_()
    show_still(widget, still, advice, text)
    _display(bundle[0] if isinstance(bundle, tuple) else bundle, raw=True)


def show_still(
    widget: Any, still: bytes | str, advice: str, text: str, update: bool = False
) -> None:
    """Display the picture with `text` to copy, or replace both wherever they were displayed."""
    kind, data = (
        ("image/png", still) if isinstance(still, bytes) else ("image/svg+xml", still.encode())
    )
    encoded = b64encode(data).decode()
    note = "" if isinstance(still, bytes) else f"<p>{escape(advice)}</p>"
    note += f"<pre>{escape(text)}</pre>"
    page = _PAGE.format(
        id=widget.model_id, kind=kind, data=encoded, advice=escape(advice), note=note
    )
    outputs = {"text/html": page, "text/plain": text or advice}
    if isinstance(still, bytes):  # This is for viewers that show no HTML.
        outputs["image/png"] = encoded
    _display(outputs, raw=True, display_id=widget.model_id, update=update)
