"""What an expert knows of firms, addresses, people, identifiers, places and times, in several countries' forms."""

import numpy as np
import pandas as pd
import phonenumbers
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.values.standard import standardise
from erl_core.linkage.comparison.levels import Level, cells, clashes, distances, in_words, levels
from erl_core.linkage.comparison.nicknames import BUILT_IN
from erl_core.linkage.terms.values import Vocabulary


def coded(kind, *values):
    column = standardise(pd.Series(values), Kind(kind), ReadOptions(date_order="day-first", decimal="."))
    return Vocabulary(pa.array(list(column.categories), pa.large_string())), column.codes.astype(np.int32)


def outcome(kind, a, b, *others):
    """The level and the clash, which must not depend on the order of the two."""
    vocabulary, codes = coded(kind, a, b, *others)
    pair = codes[[0, 1]], codes[[1, 0]]
    found = zip(levels(Kind(kind), vocabulary, *pair, BUILT_IN), clashes(Kind(kind), vocabulary, *pair), strict=True)
    ((level, clash),) = set(found)
    return Level(level), clash


def pairs(**by_kind):
    return [(kind, *line.strip().split(" = ")) for kind, text in by_kind.items() for line in text.strip().splitlines()]


SAME = pairs(
    organisation="""
        The Pennine Rope & Twine Company Limited = PENNINE ROPE AND TWINE CO. LTD
        Kranich Bau Gesellschaft mit beschränkter Haftung = Kranich Bau G.m.b.H.
        Kranich Bau GmbH, Kassel = Kranich Bau GmbH
        Kranich AG Kassel = Kranich Aktiengesellschaft
        SARL Fournil Lemoine = Fournil Lemoine S.A.R.L.
        Aceites Quesada S.A. = Aceites Quesada
        Wisła Okna Sp. z o.o. = Wisla Okna
        ООО «Северный ветер» = Северный ветер
        株式会社山川電機 = 山川電機(株)
        Tarn Intl Mfg Pty. Ltd. = Tarn International Manufacturing Proprietary Limited
        Okafor Catering Ltd t/a The Jollof Hut = Jollof Hut
        Tarn Solar II LLC = Tarn Solar 2
        Kedai Maju Sdn. Bhd. = Kedai Maju
        Halvorsen Marine AS = Halvorsne Marine""",
    address="""
        27 Larch Gdns, Hull HU5 2QT = 27 LARCH GARDENS HULL HU52QT
        Flat 4, 9 Quay St, Truro = 9 Quay Street Apt 4 Truro TR1 2HB
        Unit 3, 18 Wattle Pde, Geelong = 3/18 Wattle Parade Geelong
        410 N.W. Alder Ave #12, Salem 97301-4410 = 410 Northwest Alder Avenue Suite 12 Salem 97301
        Lindenstr. 7a, 34117 Kassel = Linden Straße 7 A Kassel
        12, bd Voltaire, 75011 Paris = 12 boulevard Voltaire
        C/ Mayor, nº 5, Soria = Calle Mayor 5 Soria
        12 Main St Apt 4B = 12 Main Street #4-B
        ul. Długa 5 m. 12 = Długa 5/12
        Keizersgracht 41, 1015 CD Amsterdam = Keizersgracht 41 1015CD
        ул. Садовая, д. 3, кв. 8 = улица Садовая дом 3 квартира 8""",
    name="""
        Dr. Helen O'Rourke, PhD = O'ROURKE, HELEN
        Prof. Dr. Jürgen Albers = Albers, Jurgen
        Pepe Navarro = José Navarro
        Beppe Conti = Conti, Giuseppe
        Саша Орлов = Орлов Александр
        Peggy Lund = Margaret Ann Lund
        Lucía Ortega Ruiz = Lucia Ortega
        Anna Keller geb. Roth = Anna Roth
        Wang Xiaoming = Xiao Ming Wang
        van der Berg = Vanderberg
        Otis Bell Junior = Bell, Otis, Jr.""",
    phone="""
        +49 30 901820 = 030/901820
        0033 1 42 68 53 00 = 01.42.68.53.00
        +1 (202) 555-0143 x12 = 202.555.0143
        +55 21 98765-4321 = (21) 98765-4321
        8 (495) 123-45-67 = +7 495 1234567
        020 7946 0018; 07700 900123 = +44 7700 900123""",
    code="""
        AB-1234; CD-5678 = cd5678
        123.456.789-09 = 12345678909""",
    email="""
        ines@example.pt, ines.m@example.org = Inês <ines.m@example.org>""",
)
ALIKE = pairs(
    organisation="""
        Norddeutsche Kabel Werke AG = NKW
        Prairie Light & Power Co of North Dakota = Prairie Lt and Pwr Co of ND
        Banco Rio Verde = Banco Rio Verde del Sur""",
    address="""
        Rua Augusta, 1500 - 01304-001 São Paulo = R. Augusta 1500, Sao Paulo
        9 Quay Street Truro = Flat 4, 9 Quay Street Truro
        Rose Cottage, Mill Lane, Alston CA9 3JU = Rose Cottage Nenthead Cumbria CA9 3JU""",
    name="""
        H. O'Rourke = Helen O'Rourke
        Mme C. Dupont = Claire Dupont
        Lund JA = John Alan Lund
        Ortega-Ruiz = Ortega
        J. Edgar Lund = Edgar Lund""",
    code="""
        XXX-XX-0417 = 512-44-0417
        2093 = 71 458 2093""",
    number="""
        1961 = 1963
        39 = 40""",
)
OTHER = pairs(
    organisation="""
        Pennine Rope Ltd = Pennine Rope Holdings Ltd
        Kranich Bau GmbH = Kranich Bau Deutschland GmbH
        Aceites Quesada S.A. = Aceites Quesada México S.A.
        Tarn Solar II LLC = Tarn Solar III LLC
        Tarn Solar A LLC = Tarn Solar B LLC
        Tarn Wind North AS = Tarn Wind South AS
        Tarn (UK) Ltd = Tarn (US) Ltd
        Tarn Austria GmbH = Tarn Australia GmbH""",
    address="""
        27 Larch Gardens Hull = 29 Larch Gardens Hull
        Flat 4, 9 Quay Street = Flat 5, 9 Quay Street
        Flat 5, 17 Quay Street = 5 Quay Street
        Unit 3, 18 Wattle Parade = 4/18 Wattle Parade
        Lindenstraße 7a, Kassel = Lindenstraße 7b, Kassel
        120 W 14th St = 120 W 15th St
        120 W 14th St, Erie = 120 E 14th St, Erie
        PO Box 12345, Austin = PO Box 12346, Austin
        Calle Mayor 5, 3º B = Calle Mayor 5, 3º A
        Av. Corrientes 1234, Rosario = Av. Corrientes 1236, Rosario
        北京市朝阳区建国路88号 = 北京市朝阳区建国路89号""",
    name="""
        Otis Bell Jr = Otis Bell Sr
        Bell II = Bell III
        Paulo Souza Filho = Paulo Souza Sr.
        Francesco Conti = Francesca Conti
        Mr J Lund = Mrs J Lund
        Herr Albers = Frau Albers
        Helen Lund = Oscar Lund
        Helen = Thomas""",
    category="Jr. = Sr.",
    code="""
        512-44-0417 = 512-44-0418
        943 476 5919 = 943 476 5927
        41234567L = 41234568C""",
)


@pytest.mark.parametrize(("kind", "a", "b"), SAME)
def test_forms_of_one_value_agree(kind, a, b):
    level, clash = outcome(kind, a, b)
    assert level >= Level.VARIANT
    assert not clash


@pytest.mark.parametrize(("kind", "a", "b"), ALIKE)
def test_a_value_that_says_less_agrees_in_part(kind, a, b):
    level, clash = outcome(kind, a, b)
    assert Level.PARTIAL <= level < Level.EXACT
    assert not clash


@pytest.mark.parametrize(("kind", "a", "b"), OTHER)
def test_values_that_look_alike_and_name_different_things_clash(kind, a, b):
    level, clash = outcome(kind, a, b)
    assert level <= Level.SIMILAR
    assert clash
    assert in_words(Kind(kind), level, clash) != in_words(Kind(kind), level)


@pytest.mark.parametrize(
    ("kind", "a", "b"),
    pairs(
        organisation="""
            Pennine Rope Holdings Ltd = Pennine Rope Hoings Ltd
            Pennine Rope = Pennine Rope UK""",
        address="""
            Lindenstraße, 8001 Zürich = Lindenstraße 7, 8001 Zürich
            Flat 5, Rose Court, 12 High Street = 5 Rose Court, High Street""",
        name="""
            Tom Lund = John Thomas Lund
            Otis Bell = Otis Bell Jr
            Martin = Thomas""",
    ),
)
def test_a_slip_or_a_missing_part_is_no_clash(kind, a, b):
    assert not outcome(kind, a, b)[1]


@pytest.mark.parametrize(
    ("kind", "a", "b"),
    pairs(
        organisation="""
            Flood & Partners Ltd = Wood & Partners Ltd
            Green Training Ltd = Greenstone Training Ltd
            Tarn Corp Finance Ltd = Tarn Ltd""",
        name="Carl A Lund = Carl B Lund",
        email="info@example.de = info@sample.fr",
    ),
)
def test_a_few_letters_that_matter_keep_two_values_from_being_close(kind, a, b):
    assert outcome(kind, a, b)[0] < Level.CLOSE


def test_a_word_that_follows_other_firms_legal_forms_is_a_town():
    names = "Pennine Rope Halifax", "Pennine Rope Ltd"
    assert outcome("organisation", *names)[0] == Level.PARTIAL
    assert outcome("organisation", *names, "Calder Dyes Ltd, Halifax")[0] == Level.VARIANT


@pytest.mark.parametrize(
    ("kind", "cell"), [("code", "999-99-9999"), ("phone", "000 000 0000"), ("email", "none@example.org")]
)
def test_an_identifier_that_was_typed_to_fill_a_form_is_blank(kind, cell):
    assert outcome(kind, cell, cell)[0] == Level.BLANK


@pytest.mark.parametrize(
    ("kind", "a", "b", "apart"),
    [
        # A thousandth of a degree is 111.2 m, and east to west that times the cosine of the latitude.
        ("place", "-33.8600, 151.2000", "-33.8610 151.2000", 111.2),
        ("place", "60,0000; 10,0000", "POINT(10.001 60)", 55.6),
        ("place", "40°30'0\"N 74°15'0\"W", "40.501, -74.25", 111.2),
        ("place", "0.0001 179.9995", "0.0001 -179.9995", 111.2),
        ("time", "2024-07-01T12:00:00+02:00", "2024-07-01 10:00:04Z", 4),
        ("time", "1 Jul 2024 11:59:58 PM EDT", "2024-07-02T04:00:01Z", 3),
        ("time", "01.07.2024 09:00 Asia/Tokyo", "1719792030", 30),
        ("number", "1961", "1959", 2),
        ("date", "1984", "1985-01-11", 11),
    ],
)
def test_the_distance_is_in_metres_seconds_or_days(kind, a, b, apart):
    vocabulary, codes = coded(kind, a, b)
    assert distances(Kind(kind), vocabulary, codes[:1], codes[1:]) == pytest.approx([apart], rel=0.002)


def test_near_places_and_times_share_a_cell_and_far_ones_none():
    rng = np.random.default_rng(0)
    points = rng.uniform((-70, -179), (70, 179), (200, 2))
    moments = rng.integers(1_600_000_000, 1_700_000_000, 200)
    for kind, steps, written in (
        (Kind.PLACE, (0, 0.0003, 0.2), lambda step: [f"{north:.6f} {east:.6f}" for north, east in points + step]),
        (Kind.TIME, (0, 9, 86_400), lambda step: [str(moment) for moment in moments + step]),
    ):
        vocabulary, codes = coded(kind, *(text for step in steps for text in written(step)))
        here, near, far = np.array(cells(kind, vocabulary.texts)).T[codes].reshape(3, 200, -1)
        assert (here == near).any(axis=1).all()
        assert not (here == far).any()


WORDS = "ltd co & the dba flat 3 14a 8001 jr mr j ann lee holdings uk , ; 号 ж a@b.cd 1984-03-07 12:30 51.5 -"


@pytest.mark.parametrize("kind", Kind)
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=20).map(" ".join), min_size=1, max_size=12))
def test_any_values_compare_as_any_kind_and_a_clash_is_never_close(kind, values):
    vocabulary, codes = coded(kind, *values)
    a, b = (side.ravel() for side in np.meshgrid(codes, codes))
    found, clash = levels(kind, vocabulary, a, b, BUILT_IN), clashes(kind, vocabulary, a, b)
    assert ((found == Level.BLANK) == ((a == 0) | (b == 0))).all()
    assert (found[(a == b) & (a != 0)] == Level.EXACT).all()
    assert (found[clash] <= Level.SIMILAR).all()
    assert (clash == clashes(kind, vocabulary, b, a)).all()


def test_nearly_every_countrys_phone_number_is_the_same_dialled_from_home_or_abroad():
    examples = filter(None, map(phonenumbers.example_number, sorted(phonenumbers.SUPPORTED_REGIONS)))
    forms = phonenumbers.PhoneNumberFormat.NATIONAL, phonenumbers.PhoneNumberFormat.INTERNATIONAL
    _, codes = coded("phone", *(phonenumbers.format_number(number, form) for number in examples for form in forms))
    assert np.mean((codes[::2] == codes[1::2]) & (codes[::2] != 0)) >= 0.95
