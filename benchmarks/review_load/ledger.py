"""What the clerks were told was saved, against what the database holds."""

import pandas as pd

from erl_core.workspace.review.store.queue_state import is_drawn


def harms(sent: pd.DataFrame, stored: pd.DataFrame, second_share: float) -> dict[str, int]:
    """`sent` has id, chosen, shown and sent. `stored` is the export of judgements.

    An answer is lost unless it is stored as given. A stored one is doubled if nobody sent it, or if its clerk had
    answered that case before. A collision is a case in two hands at once, or with more reviews than it was due.
    """
    stored = stored[stored["purpose"] != "import"]
    kept = sent.merge(stored.drop_duplicates("id")[["id", "chosen", "a_id"]], on=["id", "chosen"]).sort_values("shown")
    held_until = kept.groupby("a_id")["sent"].cummax().groupby(kept["a_id"]).shift()
    reviews = stored[stored["purpose"] == "review"].groupby("a_id")["clerk"].nunique()
    surplus = {a_id for a_id, clerks in reviews.items() if clerks > 1 + is_drawn(a_id, second_share)}
    return {
        "lost": len(sent) - len(kept),
        "doubled": int((stored.duplicated(["clerk", "a_id"]) | ~stored["id"].isin(sent["id"])).sum()),
        "collisions": len(surplus | set(kept.loc[kept["shown"] < held_until, "a_id"])),
    }
