import subprocess
import sys

import pytest

from pollbench.core.shell import quoted

EVERYWHERE = {
    "results/run-1": "results/run-1",
    "mubp:phi=0.5,draws=100": "mubp:phi=0.5,draws=100",
    r"results\run-1": r'"results\run-1"',
    r"C:\Users\Zoë O'Neil\R&D (new)": '"C:\\Users\\Zoë O\'Neil\\R&D (new)"',
    "mubp:phi=[0,1]": '"mubp:phi=[0,1]"',
    "": '""',
}
AWKWARD = ["$HOME", "`a b` > 0", 'say "hi" & go', "%PATH%", "a b\\", r"\\host\share", r"a\%b%\"c"]


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_most_words_are_written_alike_on_every_system(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    assert {word: quoted(word) for word in EVERYWHERE} == EVERYWHERE


def test_this_systems_shell_gives_every_word_back():
    words = [*EVERYWHERE, *AWKWARD]
    line = quoted(sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))", *words)
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.stdout.strip() == ascii(words)


def test_on_windows_no_word_has_single_quotes_or_a_live_variable(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert list(map(quoted, AWKWARD)) == [
        '"$HOME"',
        '"`a b` > 0"',
        '"say ""hi"" & go"',
        '""^%"PATH"^%""',
        r'"a b\\"',
        r'"\\host\share"',
        r'"a\\"^%"b"^%"\\""c"',
    ]
