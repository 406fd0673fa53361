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
MAX_DEPTH = 100  # of JSON
CHUNK = 2**20
# In order of preference.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
ENCODINGS += ["utf_32_le", "utf_32_be", "utf_16_le", "utf_16_be"]
DISORDER = 0.5  # of the letters, from which on a decoding is nonsense. Valid UTF-8 may have any
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def as_path(value: object, name: str, expected: str = "a path") -> Path:
    """The message gives the type alone: the value may be a user's data."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be {expected}, not a {type(value).__name__}.")
    return Path(value).expanduser()


def is_given(value: object) -> bool:
    """A notebook's parameter says "none" with empty text. A DataFrame has no truth value."""
    return value is not None and not (isinstance(value, str) and not value)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Return the file's content, unpacked if it is gzip."""
    try:
        check_size(path, path.stat().st_size, limit)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            size = 0
            with gzip.open(io.BytesIO(data)) as packed:  # measure first, in little memory
                while chunk := packed.read(CHUNK):
                    check_size(path, size := size + len(chunk), limit)
            return gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file. Copy or pack it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return data


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path} is over the limit of {limit / 1e6:,.0f} MB. Split it up.")


def as_text(data: bytes, path: Path) -> TextIO:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252. Line ends stay as they are."""
    found = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    fits = [
        f for f in found if f.chaos < DISORDER or f.bom or (f.encoding == "utf_8" and 0 not in data)
    ]
    if not fits:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    best = min(fits, key=lambda fit: ENCODINGS.index(fit.encoding))
    if best.encoding == "cp1252":
        tell(f"{path} is not UTF-8, and is read as Windows-1252.")
    encoding = "utf_8_sig" if best.encoding == "utf_8" else best.encoding
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def read_text(path: Path) -> str:
    return as_text(read_bytes(path), path).read()


def whole_number(value: object, place: str) -> int:
    """Accept 24, 24.0 and "24": spreadsheets and data frames write all three."""
    with suppress(ValueError):
        if (number := float(str(value))).is_integer():
            return int(number)
    raise InputError(f"{place} must be a whole number, not {value!r}.")


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def json_values(text: TextIO, path: Path) -> Iterator[tuple[int | None, Any]]:
    """Yield each line's number and value of JSON Lines, or None and the value of plain JSON."""
    lines = ((number, line) for number, line in enumerate(text, start=1) if line.strip())
    for count, (number, line) in enumerate(lines):
        try:
            value = parse_json(line.rstrip("\r\n"), path, number)
        except InputError:
            if count:
                raise
            text.seek(0)
            yield None, parse_json(text.read(), path)
            return
        yield number, value


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return _checked(json.loads(text), MAX_DEPTH)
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


def _checked(value: Any, depth: int) -> Any:
    """Bound the nesting. Half an emoji, which no tokenizer takes, becomes one U+FFFD."""
    if depth < 0:
        raise RecursionError
    if isinstance(value, str):
        return value if value.isascii() else LONE_SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            value[key] = _checked(value[key], depth - 1)
    return value
