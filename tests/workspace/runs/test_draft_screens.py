"""A draft's preview, and what outlives it."""

from erl_core.intake.example import people
from tests.harness.projects import link_here, make_project


def test_a_draft_is_shown_before_it_counts_and_a_column_stays_out_of_the_download(actor, user):
    example = people(80)
    project = link_here(actor, make_project(actor, example.a, example.b).id)
    user.visit("results", project.id)
    user.open("Export")
    *kept, column = user.app.multiselect[-1].value
    user.choose(user.app.multiselect[-1].label, *kept)
    assert f"{column}_b" not in user.table("Download links")

    user.open("Repeat")
    user.upload("New version of file B (b.csv)", "cut.csv", example.b.head(5))
    user.click("Link the new version")
    assert "Rows of B would fall from 80 to 5" in user.words
    assert (user.table("Download links")["b_id"] != "").sum() > 40
    user.click("Put it in force")
    links = user.table("Download links")
    assert ((links["b_id"] != "").sum() <= 5, f"{column}_a" in links, f"{column}_b" in links) == (True, True, False)

    user.visit("train", project.id)
    user.click("Roll back to run 2")
    assert "Run 2 is in force" in user.words and "What changed since run 1" in user.words
