import numpy as np
import pytest

from marlow_kernels.genes import paths


@pytest.mark.parametrize("scale", [0, 1, 500])
@pytest.mark.parametrize("seed", range(5))
def test_against_a_list_of_all_paths(seed, scale):
    rng, nodes = np.random.default_rng(seed), 10
    sources = [rng.integers(v, size=rng.integers(1, 5)) for v in range(1, nodes)]
    first_edge = np.cumsum([0, 0, *map(len, sources)], dtype=np.int32)
    source = np.concatenate(sources).astype(np.int32)
    score, direction = rng.normal(size=(2, nodes + len(source))) * [[scale], [1]]

    def paths_to(v):
        edges = range(first_edge[v], first_edge[v + 1])
        return [[*way, nodes + e, v] for e in edges for way in paths_to(source[e])] or [[0]]

    uses = np.array([np.bincount(way, minlength=len(score)) for way in paths_to(nodes - 1)])
    totals = uses @ score
    chance = np.exp(totals - np.logaddexp.reduce(totals))

    best, on_nodes, on_edges = paths.best_path(first_edge, source, score)
    assert best == pytest.approx(totals.max())
    assert score[[0, *on_nodes, *(nodes + on_edges)]].sum() == pytest.approx(best)
    assert source[on_edges].tolist() == [0, *on_nodes[:-1]]

    log_z, marginal, arrival = paths.marginals(first_edge, source, score)
    assert log_z == pytest.approx(np.logaddexp.reduce(totals))
    assert marginal == pytest.approx(chance @ uses)

    along = uses @ direction
    change = paths.marginal_derivative(first_edge, source, marginal, arrival, direction)
    assert change == pytest.approx((chance * (along - chance @ along)) @ uses, abs=1e-9)
