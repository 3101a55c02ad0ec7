"""Small documents, written here so that no test needs a file from elsewhere."""

import io
import zipfile

_OPEN_XML = "http://schemas.openxmlformats.org"
OFFICE_NAMES = (
    f'xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main" xmlns:a="{_OPEN_XML}/drawingml/2006/main" '
    f'xmlns:m="{_OPEN_XML}/officeDocument/2006/math" xmlns:c="{_OPEN_XML}/drawingml/2006/chart" '
    f'xmlns:r="{_OPEN_XML}/officeDocument/2006/relationships" '
    f'xmlns:mc="{_OPEN_XML}/markup-compatibility/2006" '
    'xmlns:o="urn:schemas-microsoft-com:office:office" xmlns:x="urn:example"'
)
_OFFICE = "urn:oasis:names:tc:opendocument:xmlns"
SCAN = "q 612 0 0 792 0 0 cm /Picture Do Q"


def at(y, text, size=11, x=72):
    """One line of a PDF page."""
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def prose(*lines, top=680):
    return "".join(at(top - 14 * number, line) for number, line in enumerate(lines))


def pdf(*pages, title=""):
    """Each page is a content stream, made of `at`, `prose` and `SCAN`."""
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    picture = "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8"
    resources = "/Resources << /Font << /F 3 0 R >> /XObject << /Picture 4 0 R >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< {picture} /Length 1 >>\nstream\n\xff\nendstream",
        f"<< /Title <FEFF{title.encode('utf-16-be').hex()}> >>",
    ]
    for page in pages:
        objects.append(
            f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(page)} >>\nstream\n{page}\nendstream")
    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R /Info 5 0 R >>\nstartxref\n{len(file)}\n%%EOF"
    return f"{file}xref\n0 {size}\n{table}{trailer}".encode("latin-1")


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def epub(*chapters, extra=None):
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="ch%20{n}.xhtml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return archive(
        {
            "META-INF/container.xml": '<container><rootfile full-path="b/b.opf"/></container>',
            "b/b.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"b/ch {n}.xhtml": chapters[n] for n in reversed(numbers) if chapters[n]},
            **(extra or {}),
        }
    )


def docx(body, files=None, **parts):
    """Each of `parts` is the content of word/NAME.xml. A file's or a part's id is its name."""
    members = {
        f"{name}.xml": f"<w:{name} {OFFICE_NAMES}>{xml}</w:{name}>" for name, xml in parts.items()
    }
    members |= files or {}
    kinds = f"{_OPEN_XML}/officeDocument/2006/relationships"
    ids = {name: name.partition(".")[0] for name in members}
    links = "".join(
        f'<Relationship Id="{key}" Type="{kinds}/{key}" Target="{name}"/>'
        for name, key in ids.items()
    )
    names = f'xmlns="{_OPEN_XML}/package/2006/relationships"'
    members["_rels/document.xml.rels"] = f"<Relationships {names}>{links}</Relationships>"
    members["document.xml"] = f"<w:document {OFFICE_NAMES}><w:body>{body}</w:body></w:document>"
    return archive({f"word/{name}": content for name, content in members.items()})


def odt(body, styles="", kind="text", extra=None):
    prefixes = ("office", "text", "table", "style", "form", "presentation")
    names = " ".join(f'xmlns:{name}="{_OFFICE}:{name}:1.0"' for name in prefixes)
    names += f' xmlns:draw="{_OFFICE}:drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"'
    inside = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    members = {
        "content.xml": f"<office:document-content {names}>{inside}</office:document-content>",
        "styles.xml": f"<office:document-styles {names}>{styles}</office:document-styles>",
    }
    return archive(members | (extra or {}))
