from pqlab.kinds.resolution.ranks import Span, ranks


def span(value, spread):
    return Span(value, (value - spread, value + spread))


def test_figures_within_noise_share_a_rank():
    assert ranks([span(100, 0), span(101, 0), span(120, 30), span(200, 1), None]) == [1, 1, 1, 4, None]


def test_figures_of_unknown_noise_share_a_rank_and_beat_none():
    assert ranks([Span(1, None), Span(9, None), None]) == [1, 1, None]
    assert ranks([Span(9, None), span(1, 0), span(2, 0)]) == [None, 1, 2]
