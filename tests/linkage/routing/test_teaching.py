import numpy as np
import pandas as pd

from erl_core.linkage.routing.teaching import in_turns


def test_the_kinds_of_hard_case_take_turns():
    cases = pd.DataFrame({"b_id": ["", "", "", "x", "y"], "risk": [0.49, 0.48, 0.47, 0.4, 0.3], "probability": 0.5})
    assert in_turns(np.arange(5), cases.assign(gap=0.5)).tolist() == [0, 3, 1, 4, 2]
