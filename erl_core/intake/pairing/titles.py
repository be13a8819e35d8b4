"""Words in the title of a column that hint at what it is for."""

from collections.abc import Sequence

from erl_core.intake.headers import words

COUNTING = "row line seq sequence running counter index idx rownum record rec entry batch"
BOOKKEEPING = """
created updated modified changed edited entered entry added loaded imported inserted exported extracted synced logged
source file filename batch note notes remark remarks comment comments memo bemerkung bemerkungen notiz remarque
remarques commentaire observaciones notas opmerking opmerkingen примечание
"""
MONEY = "amount amt spend spent gift donation balance total paid payment revenue sales limit betrag montant importe"
STANDING = "status statut estado stato consent optin optout opt active inactive deceased subscribed unsubscribed flag"
BIRTH = "birth born dob yob birthday birthdate birthyear geburtsdatum geboortedatum naissance nacimiento nascita"
NAMING = """
name surname forename firstname lastname fname mname lname given first last maiden middle nickname title vorname
nachname nom prenom nombre apellido apellidos nome cognome naam voornaam achternaam имя фамилия
address addr street building town city suburb village locality
"""
NUMBERING = """
number no nr num house flat apt apartment unit hausnummer huisnummer numero postcode postal postalcode zip zipcode plz
sku isbn issn ean upc gtin mpn ssn nhs passport vat
"""
VARYING = "sex gender geschlecht sexe sexo sesso geslacht пол suffix generation colour color size variant edition"
MEASURING = "price year age length duration weight height width"
DESCRIBING = "description author authors artist album brand manufacturer venue beschreibung descripcion"
MAIDEN = "maiden nee geburtsname"
SURNAME = "surname lastname lname last family familyname nachname nom apellido cognome achternaam фамилия"
ALTERNATIVE = f"{MAIDEN} former previous alias aka alt alternative other nickname"
GIVEN = "first firstname fname given givenname forename vorname prenom nombre nome voornaam имя"
NAME_PARTS = (GIVEN, "middle middlename mname patronymic отчество", SURNAME, "suffix generation")
ADDRESS_PARTS = (
    "flat apt apartment unit suite saon wohnung appartement piso квартира",
    "building premises gebaude batiment edificio",
    "house number no nr num paon hausnummer huisnummer numero дом",
    "street road thoroughfare address addr strasse straße adresse rue calle via rua straat улица",
    "town city suburb village locality ort stadt ville ciudad cidade citta plaats город",
    "state county province region",
    "postcode postal postalcode zip zipcode plz cap cep индекс",
)
"""Both in the order in which the parts are most often written."""


def part_of(title: str, parts: Sequence[str]) -> int | None:
    """Which of the parts the title names."""
    if is_called(title, "phone tel fax email mail id account"):
        return None
    return next((place for place, part in enumerate(parts) if is_called(title, part)), None)


def is_called(title: str, *groups: str) -> bool:
    return not {*words(title)}.isdisjoint(" ".join(groups).split())
