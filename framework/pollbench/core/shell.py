"""Commands for a user to paste."""

import re
import shlex
import sys

_BARE = re.compile(r"[\w+=:,./-]+", re.ASCII)
# Between double quotes, one shell or another still gives these a meaning.
_LIVE = re.compile(r'["$`!%\n]|\\(\\|$)')


def quoted(*words: object) -> str:
    """The words as a command line.

    Double quotes serve cmd.exe and POSIX shells alike. A word for which they are not enough is
    written for this system's own shell.
    """
    return " ".join(map(_word, map(str, words)))


def _word(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    if not _LIVE.search(word):
        return f'"{word}"'
    if sys.platform != "win32":
        return shlex.quote(word)
    # Windows halves the backslashes before a quote. cmd.exe lets ^ escape % only outside quotes.
    word = re.sub(r'\\+(?=["%]|$)', lambda run: run[0] * 2, word)
    return '"' + word.replace('"', '""').replace("%", '"^%"') + '"'
