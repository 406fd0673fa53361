"""Read users' files as text or JSON, within limits, with errors that name the file and place."""

import gzip
import io
import json
import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from charset_normalizer import from_bytes

from goldless.errors import InputError
from goldless.progress import tell

MAX_BYTES = 2 * 10**9  # once unpacked
MAX_DEPTH = 100  # levels of nesting in JSON
CHUNK = 2**20  # bytes
ENCODINGS = [  # in order of preference
    "utf_8",
    "utf_16",
    "utf_32",
    "cp1252",
    "utf_32_le",
    "utf_32_be",
    "utf_16_le",
    "utf_16_be",
]
MAX_CHAOS = 0.5  # charset_normalizer's score for garbled text, from which on a decoding is refused
_GZIP_SIGNATURE = b"\x1f\x8b"
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def as_path(value: object, name: str, expected: str = "a path") -> Path:
    """Return the argument called `name` as a path, with any ~ expanded.

    The error gives only the type of a wrong value, since the value may be a user's data.
    """
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be {expected}, not a {type(value).__name__}.")
    return Path(value).expanduser()


def printable(name: str) -> str:
    """A file's name with any bytes that are not UTF-8 written out, as in "caf\\xe9.txt"."""
    return os.fsencode(name).decode(errors="backslashreplace")


def has_value(value: object) -> bool:
    """False for None and for empty text, which is how a notebook's parameter says "none".

    Unlike `bool`, this takes a DataFrame, and is true for an empty list.
    """
    if isinstance(value, str):
        return value != ""
    return value is not None


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Return the file's content, unpacked if it is gzip."""
    try:
        check_size(path, path.stat().st_size, limit)
        data = path.read_bytes()
        if data.startswith(_GZIP_SIGNATURE):
            unpacked_bytes = 0
            with gzip.open(io.BytesIO(data)) as packed:  # measure first, in little memory
                while chunk := packed.read(CHUNK):
                    unpacked_bytes += len(chunk)
                    check_size(path, unpacked_bytes, limit)
            return gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file. Copy or pack it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return data


def check_size(path: Path, size: int, limit: int) -> None:
    """Refuse a file of more than `limit` bytes."""
    if size > limit:
        raise InputError(f"{path} is over the limit of {limit / 1e6:,.0f} MB. Split it up.")


def as_text(data: bytes, path: Path) -> TextIO:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252. Line ends stay as they are."""
    decodings = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # A byte order mark or valid UTF-8 is believed however odd the text looks. Zero bytes are valid
    # UTF-8 too, but they point to UTF-16 or UTF-32.
    plausible = [
        decoding.encoding
        for decoding in decodings
        if decoding.chaos < MAX_CHAOS
        or decoding.bom
        or (decoding.encoding == "utf_8" and 0 not in data)
    ]
    if not plausible:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    encoding = min(plausible, key=ENCODINGS.index)
    if encoding == "cp1252":
        tell(f"{path} is not UTF-8, and is read as Windows-1252.")
    if encoding == "utf_8":
        encoding = "utf_8_sig"  # which drops a byte order mark
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def read_text(path: Path) -> str:
    """Return the text of a file, which may be gzip, in any of `ENCODINGS`."""
    return as_text(read_bytes(path), path).read()


def whole_number(value: object, place: str) -> int:
    """Accept 24, 24.0 and "24": spreadsheets and data frames write all three."""
    with suppress(ValueError):
        number = float(str(value))
        if number.is_integer():
            return int(number)
    raise InputError(f"{place} must be a whole number, not {value!r}.")


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def json_values(text: TextIO, path: Path) -> Iterator[tuple[int | None, Any]]:
    """Yield the line number and value of each line of JSON Lines.

    If the first line is no JSON by itself, the whole text is one value, and its number is None.
    """
    is_first_value = True
    for line_number, line in enumerate(text, start=1):
        if not line.strip():
            continue
        try:
            value = parse_json(line.rstrip("\r\n"), path, line_number)
        except InputError:
            if not is_first_value:
                raise
            text.seek(0)
            yield None, parse_json(text.read(), path)
            return
        is_first_value = False
        yield line_number, value


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """Parse JSON that begins on `first_line` of the file, which an error then counts from."""
    try:
        return _sanitize(json.loads(text), MAX_DEPTH)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(
            f"{path}, {place}: not valid JSON ({error.msg}). Mend it there."
        ) from error
    except RecursionError as error:
        fault = f"the JSON is nested too deeply (over {MAX_DEPTH} levels). Flatten it"
        raise InputError(f"{path}, line {first_line}: {fault}.") from error
    except ValueError as error:
        raise InputError(f"{path}, line {first_line}: a number is too long. Quote it.") from error


def _sanitize(value: Any, levels_left: int) -> Any:
    """Refuse deep nesting, and put U+FFFD for half an emoji, which no tokenizer takes."""
    if levels_left < 0:
        raise RecursionError
    if isinstance(value, str):
        return value if value.isascii() else LONE_SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        for key, item in value.items():
            value[key] = _sanitize(item, levels_left - 1)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            value[index] = _sanitize(item, levels_left - 1)
    return value
