import pytest

from metahebb.config import SearchConfig
from metahebb.errors import InputError
from metahebb.training.strategies import FULL_CMA_GENES, require_memory, strategy_for


def test_cma_is_separable_above_the_threshold():
    assert strategy_for(SearchConfig(), FULL_CMA_GENES) == "full-cma"
    assert strategy_for(SearchConfig(), FULL_CMA_GENES + 1) == "sep-cma"


def test_a_search_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(
        InputError, match=r"full-cma on 1,000,000 genes .* needs 32,001 GB.*sep-cma"
    ):
        require_memory(SearchConfig("full-cma"), 10**6, 0)
