"""A short round of `pods-refused` against real controllers. `python -m tests.server.effects.pods` plays long ones."""

from .effects.controllers import start_with_controllers
from .effects.pods import Round
from .programs import controller_manager_program


def test_pods_are_refused_exactly_when_the_report_says_so(cluster, require):
    require(controller_manager_program, cluster.release)
    with start_with_controllers(hardened=True) as own:
        played = Round(own, seed=1)
        played.play(namespaces=30)
    assert not played.mismatches, "\n".join(played.mismatches)
    assert 0 < played.counts["with a number of pods"] <= played.counts["refused"] < played.counts["rollouts"]
