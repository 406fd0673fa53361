"""What counts as writing in any script, and the scripts that put no spaces between words."""

import re

# Matches a run of Thai, Lao, Burmese, Khmer, Japanese or Chinese characters.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uf900-\ufaff\U00020000-\U0003ffff]+"
)


def has_letter_or_digit(text: str) -> bool:
    return any(map(str.isalnum, text))
