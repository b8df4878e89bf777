"""`cpmodel report`"""

import warnings
from pathlib import Path

import click

from cpmodel.cli.options import PATH, PICTURE_FORMATS, force_option
from cpmodel.cli.terminal import Progress, announce_disagreements
from cpmodel.errors import import_extra
from cpmodel.formats.output import require_not_an_input, write_files

DEFAULT_PAGE = Path("report.html")


@click.command("report")
@click.argument("path", metavar="RUNS", type=PATH)
@click.option(
    "--out", type=PATH, metavar="FILE", help="Write the page to FILE.  [default: report.html]"
)
@click.option("--plots", type=PATH, metavar="DIR", help="Also save each plot in this folder.")
@click.option(
    "--plot-format",
    type=click.Choice(PICTURE_FORMATS),
    default="svg",
    help="The format of the files in --plots.",
)
@force_option
def command(path: Path, out: Path | None, plots: Path | None, plot_format: str, force: bool) -> int:
    """Turn saved runs into an HTML page with plots.

    \b
    Example:
      cpmodel generate --size 4-10 --out boards
      cpmodel compare boards --out runs.csv
      cpmodel report runs.csv --out report.html

    RUNS is the CSV file that compare --out wrote. This command needs matplotlib.
    """
    import_extra("matplotlib")
    from cpmodel.experiments.findings.assessment import assess
    from cpmodel.plotting.boards import figure_bytes
    from cpmodel.plotting.figures import draw_figures
    from cpmodel.plotting.fonts import MissingFontWarning
    from cpmodel.plotting.report import is_a_report, report_html

    # The user did not choose the default name, so a page of their own may have it.
    may_replace = out is not None or is_a_report(DEFAULT_PAGE)
    out = out or DEFAULT_PAGE
    require_not_an_input(out, path)
    with Progress("drawing"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MissingFontWarning)
        sections = [(each, draw_figures(each, each_pair=bool(plots))) for each in assess(path)]
        write_files({out: report_html(sections).encode()}, ".html" if may_replace else None, force)
        for number, (_, figures) in enumerate(sections if plots else [], 1):
            folder = Path(plots or "", f"rules-{number}" if len(sections) > 1 else "")
            folder.mkdir(parents=True, exist_ok=True)
            for stem, figure in figures.items():
                picture = {folder / f"{stem}.{plot_format}": figure_bytes(figure, plot_format)}
                write_files(picture, f".{plot_format}", force)
    # In an SVG the text stays text, and the browser finds a font for it.
    is_all_svg = not plots or plot_format == "svg"
    shown = (each for each in caught if not (is_all_svg and each.category is MissingFontWarning))
    for message in dict.fromkeys(str(each.message) for each in shown):
        click.echo(f"warning: {message}", err=True)
    click.echo(f"wrote {out}", err=True)
    return announce_disagreements([line for each, _ in sections for line in each.disagreements])
