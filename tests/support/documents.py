"""Small documents, as their programs would save them."""

import io
from email.message import EmailMessage

import docx
from matplotlib.figure import Figure

from tests.support.pictures import picture, saved


def pdf(text):
    figure, content = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(content, format="pdf")
    return content.getvalue()


def scan():
    return saved(picture(0), "PDF")


def word(text, cell=None):
    document, content = docx.Document(), io.BytesIO()
    document.add_paragraph(text)
    if cell:
        document.add_table(1, 1).cell(0, 0).text = cell
    document.save(content)
    return content.getvalue()


def email(subject, text, subtype="plain"):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Shop <shop@example.com>"
    message["Date"] = "Tue, 03 Mar 2026 09:30:00 +0000"
    message.set_content(text, subtype, charset="iso-8859-1", cte="quoted-printable")
    message.add_attachment(b"not the text", "application", "octet-stream", filename="a.bin")
    return message.as_bytes()
