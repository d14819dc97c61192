from random import Random

import pytest
from pipeline_check import check_bad_bytes, check_damaged_tables, check_pipeline, check_special_as_text


@pytest.mark.parametrize("first_seed", range(0, 160, 40))
def test_random_pipelines_give_the_oracles_ids_whole_and_cut_at_seams(first_seed):
    assert sum(check_pipeline(Random(seed)) for seed in range(first_seed, first_seed + 40)) > 700


@pytest.mark.parametrize("check", [check_special_as_text, check_bad_bytes, check_damaged_tables])
def test_what_no_oracle_answers(check):
    assert all(check(Random(seed)) for seed in range(25))
