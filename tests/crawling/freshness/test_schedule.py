import numpy as np

from benchmarks import freshness


def test_the_layers_keep_their_budgets_and_beat_round_robin(monkeypatch):
    monkeypatch.setattr(freshness, "TICK", 3600.0)
    chance, count = np.random.default_rng(1), 4000
    weights, rates = (
        freshness.IMPORTANCE["Zipf"](chance, count),
        freshness.RATES["log-uniform"](chance, count),
    )
    fetches, layered, round_robin, best = freshness.compare(freshness.Web(weights, rates, chance), 10, 30)
    assert fetches <= 10 * count / 30 + 11 * 2 * count / 20
    assert best < layered < 0.7 * round_robin
