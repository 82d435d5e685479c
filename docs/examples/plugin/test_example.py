from copista.testing import check_hypothesis, check_metric, check_sampler


def test_components():
    check_sampler("gaps")
    check_hypothesis("random-layer")
    check_metric("worst-class")
