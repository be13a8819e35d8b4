import pytest
from faker import Faker

from erl_core import InputError
from erl_core.intake.formats.decoding import STRAY_BYTES
from erl_core.intake.formats.reading import read_table

RUSSIAN = "Иванов Пётр, Смирнова Анна, Кузнецов Олег, Попова Мария, Васильев Игорь, Соколова Елена"
FRENCH = "François Lefèvre, Hélène Bérard, René Côté, Zoé Mercière, Jérôme Gérard, Thérèse Noël"
POLISH = "Łukasz Wiśniewski, Małgorzata Dąbrowska, Paweł Woźniak, Elżbieta Zając, Michał Król, Józef Śliwa"
JAPANESE = "佐藤 さくら, 鈴木 太郎, 高橋 ひかり, 田中 一郎, 渡辺 ゆうこ, 伊藤 直子"
ENCODINGS = {
    "de_DE": "cp1252 mac-roman cp850",
    "fr_FR": "cp1252 mac-roman cp850",
    "es_ES": "cp1252",
    "pl_PL": "cp1250 iso8859-2",
    "tr_TR": "cp1254",
    "ru_RU": "cp1251 koi8-r cp866",
    "el_GR": "cp1253",
    "ja_JP": "cp932",
    "ko_KR": "cp949",
}
PLAIN = "id,name\n" + "".join(f"{n},{['Ann Smith', 'John Taylor', 'Mary Brown'][n % 3]}\n" for n in range(1500))


def read(content, folder):
    (folder / "a.csv").write_bytes(content)
    return list(read_table(folder / "a.csv").cells["name"])


def lines(names):
    return "".join(f"{number},{name}\n" for number, name in enumerate(names.split(", ")))


@pytest.mark.parametrize("before", ["id,name\n", PLAIN], ids=["early", "late"])
@pytest.mark.parametrize("locale", ENCODINGS)
def test_the_letters_are_right_wherever_they_begin(locale, before, tmp_path):
    fake = Faker(locale)
    fake.seed_instance(0)
    names = ", ".join(fake.name() for _ in range(100))
    for encoding in ENCODINGS[locale].split():
        written = names.encode(encoding, "ignore").decode(encoding)
        assert ", ".join(read((before + lines(written)).encode(encoding), tmp_path)).endswith(written), encoding


def test_a_few_signs_in_much_english_are_windows_1252(tmp_path):
    names = "Sony BRAVIA® television, Player with DivX® and DVD±R, Wide 178° viewing angle"
    assert read((PLAIN + lines(names)).encode("cp1252"), tmp_path)[-3:] == names.split(", ")


@pytest.mark.parametrize("names", [RUSSIAN, FRENCH, POLISH, JAPANESE], ids=["ru", "fr", "pl", "ja"])
@pytest.mark.parametrize(("stray", "kept"), [(b"O\x92Neil", r"O\x92Neil"), (b"Andr\xc3", r"Andr\xc3")])
def test_a_stray_byte_in_utf_8_garbles_no_other_letter(names, stray, kept, tmp_path):
    content = b"id,name\n9,%b\n%b" % (stray, lines(names).encode())
    assert read(content, tmp_path) == [kept, *names.split(", ")]


def test_a_file_in_two_encodings_is_refused_at_the_line_where_they_meet(tmp_path):
    content = ("id,name\n" + lines(FRENCH) * 200).encode() + lines(FRENCH).encode("cp1252") * STRAY_BYTES
    with pytest.raises(InputError, match="line 1202: the text is not in the encoding utf-8"):
        read(content, tmp_path)
