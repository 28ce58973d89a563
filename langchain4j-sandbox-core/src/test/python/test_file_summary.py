import io
import random
import zipfile

import pytest

from sandbox_guest.file_summary import summarize
from sandbox_guest.text_encoding import CHECKED_BYTES

WESTERN = "name;city;price\nJosé;Zürich;12,50 €\nRenée;Köln;3\n"
RUSSIAN = "имя,город\nИван,Москва\nОльга,Самара\n"
JAPANESE = "名前,住所\n田中さん,東京都\nすずき,大阪\n"


def summary(data):
    return summarize(io.BytesIO(data))


def archive(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("text", [WESTERN, JAPANESE])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_certain_encoding(text, codec):
    assert summary(text.encode(codec)) == {"encoding": codec, "lines": text.splitlines()}


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("utf-16-le", WESTERN),
        ("utf-16-be", JAPANESE),
        ("utf-32-le", RUSSIAN),
        ("cp1252", WESTERN),
        ("cp1252", "item,price\ntea,£3\n"),
        ("cp1252", "São João,Ærø,Muñoz,it’s 20°C\n"),
        ("cp1252", "Ärger\n"),
        ("cp1250", "imię,miasto\nPaweł,Łódź\nMałgorzata,Gdańsk\n"),
        ("cp1250", "jméno,město\nJiří,Plzeň\n"),
        ("cp1254", "ad,şehir\nIşık,İstanbul\nÇağla,Muğla\n"),
        ("mac_roman", WESTERN),
        ("cp850", "Müller,Köln,Straße\n"),
        ("cp1251", RUSSIAN),
        ("koi8_r", RUSSIAN),
        ("cp1253", "όνομα,πόλη\nΓιώργος,Αθήνα\nΜαρία,Πάτρα\n"),
        ("cp932", JAPANESE),
        ("euc_jp", JAPANESE),
        ("iso2022_jp", JAPANESE),
        ("gb18030", "姓名,城市\n张伟,北京\n王芳,上海\n"),
        ("cp950", "姓名,城市\n陳大文,台北\n林小明,高雄\n"),
        ("cp949", "이름,도시\n김민수,서울\n박지영,부산\n"),
    ],
)
def test_a_guessed_encoding(codec, text):
    expected = {"encoding": codec, "guessed": True, "lines": text.splitlines()}
    assert summary(text.encode(codec)) == expected


def test_utf_8_is_checked_far_into_the_file_and_a_guess_beyond():
    assert summary(b"a,b\n" * 500_000 + "café".encode("cp1252"))["encoding"] == "cp1252"
    assert summary(b"a" * (CHECKED_BYTES + 1))["guessed"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_five_lines_as_they_are(ending):
    lines = [" a\tb ", "x" * 300, "c\x0cd", "e\u2028f", "g", "h"]
    lines = [f"{line},1,2" for line in lines]
    assert summary(ending.join(lines).encode())["lines"] == [line[:200] for line in lines[:5]]


@pytest.mark.parametrize(
    ("preamble", "count"), [("Report\n\n", 7), ("Report,,\n", 6), ("\n" * 6, 8)]
)
def test_titles_and_blank_lines_do_not_count(preamble, count):
    assert len(summary((preamble + "a,b,c\n" * 20).encode())["lines"]) == count


def test_sheets():
    workbook = '<x:sheets><x:sheet name="Q1 &amp; Ü" id="1"/><x:sheet id="2" name=\'a>b\'/>'
    assert summary(archive({"xl/workbook.xml": workbook})) == {"sheets": ["Q1 & Ü", "a>b"]}
    spreadsheet = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": '<table:table table:style-name="s" table:name="One"><table:table-row a="">',
    }
    assert summary(archive(spreadsheet)) == {"sheets": ["One"]}


def test_an_archive_is_unpacked_only_so_far():
    sheets = '<sheet name="a"/>' + " " * (17 << 20) + '<sheet name="b"/>'
    assert summary(archive({"xl/workbook.xml": sheets})) == {"sheets": ["a"]}
    assert summary(archive({"xl/workbook.xml": sheets[:99]}, zipfile.ZIP_BZIP2)) == {}
    assert len(summary(archive({"xl/workbook.xml": sheets[:17] * 999}))["sheets"]) == 50


@pytest.mark.parametrize(
    "data",
    [b"", bytes(999), b"%PDF-1.7\n", b"PK\x03\x04cut", random.Random(0).randbytes(999)],
    ids=len,
)
def test_other_files_have_no_summary(data):
    assert summary(data) == {}


@pytest.mark.parametrize("seed", range(5))
def test_a_named_encoding_always_decodes_the_file(seed):
    rng = random.Random(seed)
    for _ in range(100):
        codec = rng.choice(("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030"))
        data = bytearray((WESTERN + JAPANESE).encode(codec))
        data[rng.randrange(len(data))] = rng.randrange(256)
        if encoding := summary(data).get("encoding"):
            assert data.decode(encoding)
