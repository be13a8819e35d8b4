"""The "Why?" dialog on Results, without a browser."""

from streamlit.testing.v1 import AppTest

from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.results.screens import corrections


def why(actor, project, a_id, b_id):
    from erl_core.workspace.results.screens.corrections import other_partner
    from erl_core.workspace.results.screens.reasons import explain_pair
    from erl_core.workspace.results.services.results import overview

    explain_pair(actor, project.id, overview(actor, project.id), a_id, b_id)
    other_partner(actor, project, a_id)


def test_linking_to_another_record_lists_that_answer(actor, linked, example, monkeypatch):
    monkeypatch.setattr(corrections, "current_actor", lambda: actor)
    cases = run_in_force(actor.ws, linked.id).load().cases
    link = cases[cases["b_id"] != ""].iloc[0]
    stranger = next(b_id for b_id in example.b["id"][::-1] if b_id not in cases["b_id"].array)
    dialog = AppTest.from_function(why, args=(actor, linked, link["a_id"], link["b_id"]), default_timeout=120).run()
    dialog.text_input[0].input(stranger).run()
    dialog.selectbox[0].set_value(stranger).run()
    dialog.button[0].click().run()
    assert not dialog.exception
    assert dialog.markdown[0].value.startswith("**Not linked.**")
    assert dialog.dataframe[0].value[["answer", "chosen", "status"]].to_numpy().tolist() == [
        ["match", stranger, "in force"]
    ]
