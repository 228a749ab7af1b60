"""A file's bytes as text."""

import codecs
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pollbench.core.errors import InputError
from pollbench.user_data.files.limits import require_within

# Given more code pages to choose from, chardet takes Western files for Cyrillic or Polish ones.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@dataclass(frozen=True)
class Text:
    """A file's `content`, the `encoding` that it was read in, and a note if that was a guess."""

    content: str
    encoding: str
    notes: tuple[str, ...]

    def as_toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.content)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}") from None


def read_text(path: Path, code_page: str | None = None) -> Text:
    """A file in Unicode, or else in this `code_page`, or else in Windows-1252."""
    try:
        require_within("bytes", path.stat().st_size, str(path))
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    encoding = _detected(data)
    notes: tuple[str, ...] = ()
    if not encoding.startswith("utf"):
        guess = f"{path} is not Unicode, and was taken for {encoding}"
        notes = () if code_page else (f"{guess}. If its letters look wrong, give --encoding",)
        encoding = code_page or encoding
    try:
        content = data.decode(encoding)
    except UnicodeDecodeError as error:
        row = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}: row {row} is not text in {encoding}. Save the whole file as UTF-8, or name "
            "its encoding with --encoding"
        ) from None
    if "\0" in content:
        row = content.count("\n", 0, content.index("\0")) + 1
        raise InputError(f"{path} is not text: row {row} has a NUL character")
    return Text(content, encoding, notes)


def _detected(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    from chardet import detect

    guess = detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    name = guess["encoding"] or "Windows-1252"
    return name.lower() if name.startswith("UTF") else name
