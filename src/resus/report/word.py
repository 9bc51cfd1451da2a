"""A report as a Word file, from the same blocks as its page."""

import io
import zipfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement, parse_xml
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from resus.report import layout, page
from resus.report.blocks import Block, Caution, Grid, Points, Section
from resus.report.compose import Document
from resus.report.spreadsheet import with_units

_PAPER, _MARGIN = (Mm(210), Mm(297)), Mm(20)
_WIDTH, _TALLEST_FIGURE = Mm(170), Mm(215)
# Each style's size and the space before and after it, in points.
_STYLES = {
    "Normal": (10, 0, 6),
    "Title": (18, 0, 8),
    "Heading 1": (14, 16, 4),
    "Heading 2": (11, 8, 2),
    "Caption": (10, 10, 4),
    "List Bullet": (10, 0, 4),
    "Header": (8, 0, 0),
    "Note": (8, 4, 10),
    "Table Text": (8, 1, 1),
}
# Word puts one of the reader's own fonts in the place of any that is absent.
_FONTS = {"ascii": "Arial", "hAnsi": "Arial", "cs": "Arial", "eastAsia": "Malgun Gothic"}
# A table's type shrinks once its columns need more characters than fit across the page.
_CHARACTERS_ACROSS, _PADDING = 108, 2


def write_word(
    report: Document, path: Path, pictures: Path, mark: str, record: Mapping[str, str]
) -> None:
    """`pictures` holds each figure as a PNG, and `mark` heads every page."""
    writer = _Writer(_blank(report.title, mark), pictures)
    writer.paragraph(report.title, "Title")
    writer.paragraph(report.opening.headline, "Heading 2")
    writer.block(Points([f"{label}: {cell}" for label, cell in report.key_figures.items()]))
    for section in report.opening.sections:
        writer.section(section, "Heading 2")
    writer.paragraph(page.HOW_TO_READ, "Note")
    lists = {"Terms": report.terms, "Record of this run": record}
    closing = [
        Section(title, [Points([f"{name}: {words}" for name, words in listed.items()])])
        for title, listed in lists.items()
        if listed
    ]
    # They are numbered as on the page, since the prose refers to them so.
    for number, section in enumerate([*report.sections, *closing], start=1):
        writer.section(Section(f"{number}. {section.title}", section.blocks), "Heading 1")
    _save_undated(writer.file, path)


class _Writer:
    def __init__(self, file: WordFile, pictures: Path) -> None:
        self.file, self.pictures = file, pictures
        self.numbered: Counter[str] = Counter()
        # python-docx would search all its styles again for each paragraph.
        self.style_ids = {name: file.styles[name].style_id for name in _STYLES}

    def paragraph(self, words: str, style: str = "Normal") -> Paragraph:
        paragraph = self.file.add_paragraph(page.printable(page.without_backticks(words)))
        paragraph._p.style = self.style_ids[style]
        return paragraph

    def section(self, section: Section, style: str) -> None:
        if section.title:
            self.paragraph(section.title, style)
        for block in section.blocks:
            self.block(block)

    def block(self, block: Block) -> None:
        if isinstance(block, str):
            self.paragraph(block)
        elif isinstance(block, Caution):
            self.paragraph(block.text).runs[0].bold = True
        elif isinstance(block, Points):
            for item in block.items:
                self.paragraph(item, "List Bullet")
        else:
            kind = "Table" if isinstance(block, Grid) else "Figure"
            self.numbered[kind] += 1
            caption = self.paragraph(f"{kind} {self.numbered[kind]}. {block.title}", "Caption")
            if isinstance(block, Grid):
                caption._p.addnext(parse_xml(_table(with_units(block))))
            else:
                self.picture(block.name, block.title, block.inches)
            self.paragraph(block.note, "Note")

    def picture(self, name: str, title: str, inches: tuple[float, float]) -> None:
        width = min(Inches(inches[0]), _WIDTH, int(_TALLEST_FIGURE * inches[0] / inches[1]))
        run = self.paragraph("").add_run()
        shape = run.add_picture(str(self.pictures / f"{name}.png"), width=width)
        shape._inline.docPr.set("descr", page.printable(title))


def _table(grid: Grid) -> str:
    """As markup, since python-docx takes many times longer to fill a table cell by cell."""
    least = [characters + _PADDING for characters in layout.least_characters(grid)]
    wanted = [
        max(max(len(str(cell)) for cell in column) + _PADDING - width, 1)
        for width, column in zip(least, zip(grid.headers, *grid.rows, strict=True), strict=True)
    ]
    # What is left of the page goes to the columns that would otherwise wrap most.
    spare = max(_CHARACTERS_ACROSS - sum(least), 0) / sum(wanted)
    widths = [width + spare * more for width, more in zip(least, wanted, strict=True)]
    return page.render(
        "word_table.xml",
        grid=grid,
        twips=[round(_WIDTH.twips * width / sum(widths)) for width in widths],
        half_points=int(2 * _STYLES["Table Text"][0] * min(1, _CHARACTERS_ACROSS / sum(least))),
    )


def _blank(title: str, mark: str) -> WordFile:
    file = docx.Document()
    # The library's own author and dates go.
    file.core_properties._element.clear()
    file.core_properties.title = page.printable(title)
    for name in ("Note", "Table Text"):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
    for name, (size, before, after) in _STYLES.items():
        style = file.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
        fonts = style.element.rPr.get_or_add_rFonts()
        fonts.attrib.clear()
        fonts.attrib.update({qn(f"w:{script}"): font for script, font in _FONTS.items()})
    file.styles["Caption"].paragraph_format.keep_with_next = True
    (sheet,) = file.sections
    sheet.page_width, sheet.page_height = _PAPER
    sheet.left_margin = sheet.right_margin = sheet.top_margin = sheet.bottom_margin = _MARGIN
    sheet.header.paragraphs[0].add_run(mark).bold = True
    footer = sheet.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return file


def _save_undated(file: WordFile, path: Path) -> None:
    """A zip file dates each of its parts, and the same report should give the same bytes."""
    file.save(dated := io.BytesIO())
    with zipfile.ZipFile(dated) as parts, zipfile.ZipFile(path, "w") as undated:
        for name in parts.namelist():
            undated.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED, 1)
