"""`--env-file`, against the real `sh`."""

import random
import subprocess

import pytest

from assist.errors import Invalid
from assist.goals.sessions import env_file


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "env").write_bytes(text.encode())
        return env_file.read(str(tmp_path / "env"))

    return read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("V=   # note", ""),
        ("V=a\t# it's a note", "a"),
        ("V=abc#def", "abc#def"),
        ("V=#abc", "#abc"),
        (r'V="pa\"ss"', 'pa"ss'),
        (r"V='it'\''s'", "it's"),
        ('V="one\r\ntwo"\r\n', "one\ntwo"),
        ("V=a; export V", "a"),
        ("V=a\nexport V", "a"),
        ("export\tV='a\u2028b\x0cc'", "a\u2028b\x0cc"),
        ('V="$HOME `id`"', "$HOME `id`"),
        ("V=~/$(id -u)", "~/$(id -u)"),
        # No assignment to `sh`, but people write them.
        ("\ufeff export V=two  words \t# note\r\n", "two  words"),
        (r'V = "pa\"ss"', 'pa"ss'),
        ("V= abc==", "abc=="),
        ("V =  # note", ""),
        ("V=it's", "it's"),
        ("V='it's'", "it's"),
        ('V="a" b # "c"', "a b"),
        ('V="C:\\dir\\"', "C:\\dir\\"),
        ('V=say "hi" twice', 'say "hi" twice'),
        ("V=https://host/?a=1&b=2", "https://host/?a=1&b=2"),
        ("V=Server=a;User=b;", "Server=a;User=b;"),
    ],
)
def test_values(read, text, value):
    assert read(text) == {"V": value}


def test_stray_quotes_do_not_swallow_the_assignments_between_them(read):
    assert read("A=it's\nB=2\n\nC=Bob's\n") == {"A": "it's", "B": "2", "C": "Bob's"}


@pytest.mark.parametrize("line", ["hush", "V='hush", 'V="hush\nW=1', "1V=hush", "V=hu\0sh", "V: hush"])
def test_a_refusal_has_the_line_and_no_value(read, line):
    with pytest.raises(Invalid, match="line 3 of") as refusal:
        read(f"A='1\n2'\n{line}\n")
    assert "hu" not in str(refusal.value).rpartition("/env")[2]


def test_random_assignments_read_as_sh_reads_them(read):
    chance = random.Random(11)

    def some(pieces, most=4):
        return "".join(chance.choices(pieces, k=chance.randint(0, most)))

    def word():
        plain, special = [*"ab1#=/%é密*"], [*" \t;&|<>()"]
        single = "'" + some([*plain, *special, *'"\\$`', "\n-"]) + "'"
        double = '"' + some([*plain, *special, "'", "\n-", "\\\n-", *(f"\\{each}" for each in '$`"\\n# ')]) + '"'
        return some([some(plain), single, double, "\\" + chance.choice([*plain, *special, *"'\"\\$", "\n-"])])

    text, names = "", []
    for _ in range(1500):
        group = [f"V{len(names) + each}" for each in range(chance.choice([1, 1, 1, 2]))]
        names += group
        # An empty value and a blank would be read as a space after the equals sign.
        words = [*(word() or "''" for _ in group[1:]), word()]
        text += chance.choice(["", "  ", "export ", "\texport\t", "# it's\n", "\n"])
        text += " ".join(f"{name}={value}" for name, value in zip(group, words))
        text += chance.choice(["", "", " ", ";", " # it's", '\t#"', "  #"]) + "\n"
    printing = "printf '%s\\0' " + " ".join(f'"${name}"' for name in names)
    printed = subprocess.run(["sh"], input=(text + printing).encode(), env={}, capture_output=True, check=True).stdout
    assert read(text) == dict(zip(names, printed.decode().split("\0")))
