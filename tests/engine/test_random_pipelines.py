import pytest
from pipeline_check import check_pipeline


@pytest.mark.parametrize("first_seed", range(0, 200, 20))
def test_random_pipelines_give_the_oracles_ids_whole_and_cut_at_seams(first_seed):
    assert sum(map(check_pipeline, range(first_seed, first_seed + 20))) > 300
