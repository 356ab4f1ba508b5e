import io
import os
import random

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from turnkeep.entries import Document
from turnkeep.errors import InputError
from turnkeep.logs.documents import read_document, read_folder


def pdf(text="", password=None):
    writer = PdfWriter()
    page = writer.add_blank_page(200, 200)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content = ContentStream(None, writer)
    content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_gives_its_text_even_when_only_editing_is_locked(password):
    assert read_document("a.pdf", pdf("Returns take 30 days.", password)).text == "Returns take 30 days."


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf("Secret", "password"), "encrypted"),
        ("a.pdf", pdf(), "scanned"),
        ("a.pdf", pdf("Cut")[:200], "damaged"),
        ("a.pdf", b"<html>", "not a PDF"),
        ("a.txt", b" \n", "empty"),
        ("a.txt", bytes(range(256)) * 9, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_without_usable_text_says_why(name, data, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read_document(name, data)


def test_any_damage_to_a_pdf_gives_text_or_a_message():
    draw, whole = random.Random(0), pdf("Returns take 30 days.")
    outcomes = set()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", "150"))):
        at = draw.randrange(len(whole))
        data = (
            whole[:at]
            + draw.choice([b"", b"0", b"99", b"-1", b"[", b"/X", b"null", b"1 0 R"])
            + whole[at + draw.randrange(6) :]
        )
        try:
            outcomes.add(type(read_document("a.pdf", data)))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {Document, InputError}


def test_subfolders_are_tags_and_other_files_are_passed_over(tmp_path):
    (tmp_path / "政策/2025").mkdir(parents=True)
    (tmp_path / "政策/2025/a.MD").write_bytes("七天\r\n退货".encode("utf-16"))
    (tmp_path / "b.txt").write_text("Top")
    (tmp_path / "._b.txt").write_text("Hidden")
    (tmp_path / "c.png").write_text("Image")
    assert read_folder(tmp_path) == [
        Document("b.txt", "Top"),
        Document("政策/2025/a.MD", "七天\n退货", ("政策", "2025")),
    ]


def test_a_folder_without_documents_is_refused(tmp_path):
    with pytest.raises(InputError, match="no documents"):
        read_folder(tmp_path)
