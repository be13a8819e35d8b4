"""Words in the title of a column that hint at what it is for."""

from erl_core.intake.headers import words

COUNTING = "row line seq sequence running counter index idx rownum record rec entry batch"
BOOKKEEPING = """
created updated modified changed edited entered entry added loaded imported inserted exported extracted synced logged
source file filename batch note notes remark remarks comment comments memo bemerkung bemerkungen notiz remarque
remarques commentaire observaciones notas opmerking opmerkingen примечание
"""
MONEY = "amount amt spend spent gift donation balance total paid payment revenue sales limit betrag montant importe"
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
MAIDEN = "maiden nee geburtsname"
SURNAME = "surname lastname lname last family familyname nachname nom apellido cognome achternaam фамилия"
ALTERNATIVE = f"{MAIDEN} former previous alias aka alt alternative other nickname"


def is_called(title: str, *groups: str) -> bool:
    return not {*words(title)}.isdisjoint(" ".join(groups).split())
