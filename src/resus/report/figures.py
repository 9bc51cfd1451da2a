"""Drawing a report's figures, as PNG and SVG."""

import base64
import io
import logging
import warnings
from collections.abc import Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from PIL import Image

from resus import progress
from resus.report import fonts
from resus.report.blocks import Figure
from resus.report.plots import GREY, STYLE

PRINT_DPI, SCREEN_DPI = 300, 110
# A browser would otherwise drop indents, and widen small type until it ran off the figure.
_TEXT_AS_MEASURED = b'<text xml:space="preserve" text-rendering="geometricPrecision" '
_SPELLED_OUT = "Some names are spelled out, for want of a font"
_NO_FONT = (
    "No font on this machine has {}, so such names are spelled out in PNG files and in the Word "
    "file's figures. The page and the SVG files keep them. Install a font that has them, such as "
    "Noto Sans CJK (fonts-noto-cjk on Debian), and run this again."
)


class _NotebookFigure(Canvas):
    """It shows itself in a notebook, whether or not pyplot was ever imported."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=SCREEN_DPI)
        return png.getvalue()


def for_user(figure: Figure, simulated: bool) -> Canvas:
    with matplotlib.rc_context(STYLE):
        canvas, lacking = _drawn(figure, simulated)
        if lacking:
            _spell_out(canvas, lacking)
            _warn_of(lacking)
        # Ticks take their style when they are first drawn.
        canvas.draw_without_rendering()
    return canvas


def from_picture(png: Path) -> Canvas:
    with Image.open(png) as picture:
        pixels, dpi = picture.convert("RGB"), round(picture.info["dpi"][0])
    canvas = _NotebookFigure(figsize=(pixels.width / dpi, pixels.height / dpi), dpi=dpi)
    canvas.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[]).imshow(pixels)
    return canvas


def write_figures(folder: Path, figures: Sequence[Figure], simulated: bool) -> dict[str, str]:
    """Each figure's SVG as a data address, which no text inside it can break out of."""
    folder.mkdir()
    images, all_lacking, saving = {}, set[str](), []
    with (
        progress.stage("Drawing figures", len(figures)) as advance,
        matplotlib.rc_context(STYLE),
        # Matplotlib draws on one core. Another compresses the last picture meanwhile.
        ThreadPoolExecutor(1) as saver,
    ):
        for figure in figures:
            canvas, lacking = _drawn(figure, simulated)
            for_png = canvas
            if lacking:
                # The SVG keeps the names, since its reader may have the font.
                for_png, _ = _drawn(figure, simulated)
                _spell_out(for_png, lacking)
                all_lacking |= lacking
            saving.append(saver.submit(_save_png, _painted(for_png), folder / f"{figure.name}.png"))
            svg = _as_svg(canvas)
            (folder / f"{figure.name}.svg").write_bytes(svg)
            images[figure.name] = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
            advance(1)
    for saved in saving:
        saved.result()
    if all_lacking:
        _warn_of(all_lacking)
    return images


def _painted(canvas: Canvas) -> Image.Image:
    # `savefig` would draw it twice.
    agg: Any = FigureCanvasAgg(canvas)
    agg.draw()
    # The layout is settled now, and is the slowest part of drawing.
    canvas.set_layout_engine(None)
    return Image.fromarray(np.asarray(agg.buffer_rgba()))


def _save_png(pixels: Image.Image, path: Path) -> None:
    pixels.convert("RGB").save(path, dpi=(PRINT_DPI, PRINT_DPI), compress_level=1)


def _as_svg(canvas: Canvas) -> bytes:
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue().replace(b"<text ", _TEXT_AS_MEASURED)


def _drawn(figure: Figure, simulated: bool) -> tuple[Canvas, frozenset[str]]:
    """The figure, and those of its characters that no font here has."""
    canvas = _NotebookFigure(figsize=figure.inches, dpi=PRINT_DPI, layout="constrained")
    FigureCanvasAgg(canvas)
    figure.draw(canvas)
    if simulated:
        _stamp(canvas, "Simulated data", "right")
    return canvas, fonts.set_fonts(canvas)


def _stamp(canvas: Canvas, words: str, side: str) -> None:
    across = 0.99 if side == "right" else 0.01
    canvas.text(across, 0.998, words, ha=side, va="top", color=GREY, size=6.5)
    canvas.set_layout_engine("constrained", rect=(0, 0, 1, 1 - 0.11 / canvas.get_figheight()))


def _spell_out(canvas: Canvas, lacking: frozenset[str]) -> None:
    fonts.spell_out(canvas, lacking)
    _stamp(canvas, _SPELLED_OUT, "left")


def _warn_of(lacking: Set[str]) -> None:
    logging.getLogger("resus").warning(_NO_FONT.format(", ".join(sorted(lacking)[:5])))
