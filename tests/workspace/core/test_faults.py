from benchmarks import faults


def test_killing_the_server_loses_no_confirmed_answer():
    figures = faults.run(["--kills=2", "--phases", "review", "migration", "--size=200"]).figures
    assert figures["kills"] == 2 and figures["answers"] > 20
    assert [figures[harm] for harm in faults.HARMS] == [0, 0, 0, 0]
