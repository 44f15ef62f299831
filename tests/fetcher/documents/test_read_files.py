import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from fetcher.documents import archive
from fetcher.documents.document import UnreadableDocument
from fetcher.documents.formats import FORMATS
from fetcher.documents.read import read_document

TARGET = "http://elm.test/"
BOOK = {
    "META-INF/container.xml": "<container><rootfiles><rootfile full-path='b/p.opf'/></rootfiles></container>",
    "b/p.opf": "<package xmlns='http://www.idpf.org/2007/opf' xmlns:dc='http://purl.org/dc/elements/1.1/'>"
    "<metadata><dc:title>Trees</dc:title></metadata>"
    "<manifest><item id='2' href='2.xhtml'/><item id='1' href='part%201.xhtml'/></manifest>"
    "<spine><itemref idref='1'/><itemref idref='2'/></spine></package>",
    "b/2.xhtml": f"<p>See <a href='{TARGET}'>élms</a></p>",
    "b/part 1.xhtml": "<html><head><title/></head><body><h1><a href='2.xhtml'>Oak</a></h1></body></html>",
}


def read(extension, body):
    return read_document(f"http://orchard.test/a.{extension}", "application/octet-stream", body, FORMATS)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in members.items():
            book.writestr(name, content)
    return file.getvalue()


def test_plain_text_gives_its_first_line_and_written_urls():
    text = read("txt", f"\ufeffTrees\r\n\r\nOak\0 and  élm (see {TARGET}a_(b)).".encode())
    assert (text.title, text.text) == ("Trees", f"Trees\nOak and élm (see {TARGET}a_(b)).")
    assert text.links.targets == [f"{TARGET}a_(b)"]


def test_pdf_gives_title_text_and_links():
    content = "BT /F 12 Tf 20 150 Td (Oak and haw-) Tj 0 -14 Td (thorn) Tj 0 -86 Td (elms) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/Rect[10 40 100 70]/A<</S/URI/URI({TARGET})>>>>]>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Title(Trees)>>",
    ]
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    pdf = read("pdf", f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 5 0 R>>\n%%EOF".encode())
    assert (pdf.title, pdf.text) == ("Trees", "Oak and hawthorn\nelms")
    assert (pdf.links.targets, pdf.links.anchors) == ([TARGET], ["elms"])


def test_docx_gives_headings_tables_and_links():
    word = docx.Document()
    word.core_properties.title = "Trees"
    word.add_heading("Oak")
    word.add_table(1, 1).cell(0, 0).text = "ash"
    link = word.part.relate_to(TARGET, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    markup = f'<w:hyperlink {nsdecls("w", "r")} r:id="{link}"><w:r><w:t>elms</w:t></w:r></w:hyperlink>'
    word.add_paragraph("See ")
    word.element.body.xpath("./w:p")[-1].append(parse_xml(markup))
    found = read("docx", saved(word))
    assert (found.title, found.text, found.headings) == ("Trees", "Oak\nash\nSee elms", "Oak")
    assert (found.links.targets, found.links.anchors, found.links.contexts) == ([TARGET], ["elms"], ["See"])


def test_pptx_gives_groups_tables_notes_and_links():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = "Oak"
    box = slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9)
    run = box.text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "elms", TARGET
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "ash"
    slide.notes_slide.notes_text_frame.text = "yew"
    found = read("pptx", saved(presentation))
    assert (found.title, found.text, found.headings) == ("Oak", "Oak\nelms\nash\nyew", "Oak")
    assert (found.links.targets, found.links.anchors) == ([TARGET], ["elms"])


def test_xlsx_gives_the_rows_of_visible_sheets_and_links():
    workbook = openpyxl.Workbook()
    workbook.properties.title, workbook.active.title = "Trees", "Stock"
    workbook.active.append(["oak", None, 12])
    workbook.active["A1"].hyperlink = TARGET
    workbook.create_sheet("Scratch").sheet_state = "hidden"
    found = read("xlsx", saved(workbook))
    assert (found.title, found.text, found.links.targets) == ("Trees", "Stock\noak 12", [TARGET])


def test_epub_gives_chapters_in_reading_order_and_only_outside_links():
    book = read("epub", zipped(BOOK))
    assert (book.title, book.text, book.headings) == ("Trees", "Oak\nSee élms", "Oak")
    assert (book.links.targets, book.links.anchors) == ([TARGET], ["élms"])


def test_epub_with_drm_is_unreadable():
    lock = {"META-INF/encryption.xml": "<encryption><CipherReference URI='b/2.xhtml'/></encryption>"}
    with pytest.raises(UnreadableDocument, match="DRM"):
        read("epub", zipped(BOOK | lock))


@pytest.mark.parametrize("extension", ["docx", "pptx", "xlsx", "epub"])
def test_zip_of_something_else_is_unreadable(extension):
    with pytest.raises(UnreadableDocument, match=f"cannot be read as {extension}"):
        read(extension, zipped({"a.txt": "oak"}))


def test_archive_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED", 1 << 20)
    with pytest.raises(UnreadableDocument, match="more than 1 MB"):
        read("epub", zipped(BOOK | {"padding": bytes(1 << 20)}))
