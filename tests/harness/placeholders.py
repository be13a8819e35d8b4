"""Rows that stand for nobody, in the columns of the example's people."""

import pandas as pd

from erl_core.intake.example import people

PEOPLE = people(400)
KINDS = {
    "English": ["Anonymous", "Donor", "1970-01-01", "No fixed abode", "Withheld", "99999"],
    "German": ["Anonymer", "Spender", "1901-01-01", "Ohne festen Wohnsitz", "Ohne", "00000"],
    "Spanish": ["Cliente", "Genérico", "", "Sin domicilio", "Sin ciudad", "00000"],
    "Russian": ["Аноним", "Аноним", "", "Без адреса", "", ""],
    "typed to get on": ["Test", "Test", "2000-01-01", "Test", "Test", "11111"],
}


def with_rows(table, rows):
    added = pd.DataFrame(rows, columns=table.columns[1:]).assign(id=[f"added-{row}" for row in range(len(rows))])
    return pd.concat([table, added], ignore_index=True)
