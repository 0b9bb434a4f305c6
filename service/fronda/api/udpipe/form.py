"""Reads the parameters of a query and a form as strict UTF-8. Starlette would fall back on Latin-1."""

from urllib.parse import parse_qsl

from python_multipart.multipart import Field, File, FormParser, parse_options_header

from fronda.errors import InputError
from fronda.text.utf16 import refuse_utf16

_MAX_PARTS = 100


def read(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    """The parameters of the query, and over them those of the body, which is multipart or URL-encoded."""
    is_multipart = content_type.lower().startswith("multipart/")
    fields = _urlencoded(query) | (_multipart(content_type, body) if is_multipart else _urlencoded(body))
    return {_decode(name): _decode(value) for name, value in fields.items()}


def _urlencoded(form: bytes) -> dict[bytes, bytes]:
    # Latin-1 keeps every byte. Given bytes, `parse_qsl` takes only ASCII.
    pairs = parse_qsl(form.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return {name.encode("latin-1"): value.encode("latin-1") for name, value in pairs}


def _multipart(content_type: str, body: bytes) -> dict[bytes, bytes]:
    parts, is_whole = list[tuple[bytes, bytes]](), False

    def on_part(part: Field | File) -> None:
        if len(parts) == _MAX_PARTS:
            raise InputError(f"the multipart body has more than {_MAX_PARTS} parts")
        if isinstance(part, File):
            part.file_object.seek(0)
        value = part.file_object.read() if isinstance(part, File) else part.value
        parts.append((part.field_name or b"", value or b""))

    def on_end() -> None:
        nonlocal is_whole
        is_whole = True

    try:
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        in_memory = {"MAX_MEMORY_FILE_SIZE": len(body)}
        FormParser("multipart/form-data", on_part, on_part, on_end, boundary, config=in_memory).write(body)
    except ValueError:
        raise InputError("the multipart body is malformed") from None
    if not is_whole:
        raise InputError("the multipart body ends before its closing boundary")
    return dict(parts)


def _decode(value: bytes) -> str:
    refuse_utf16(value.decode("latin-1"))
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise InputError("the request is not UTF-8") from None
