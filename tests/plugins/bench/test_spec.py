from pathlib import Path

import pytest

GOOD = {"problems": '["moons"]', "budgets": "[100]", "samplers": '["uniform"]'}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": "2"}, ["upgrade copista"]),
        ({"budget": "100", "seeds": "0"}, ['Did you mean "budgets"', "seeds: must be at least 1"]),
        ({"budgets": "[]"}, ["budgets: is empty"]),
        ({"budgets": "[100, 100]"}, ['"100" comes 2 times']),
        ({"problems": '["moon"]', "samplers": '["boundry"]'}, ['Did you mean "moons"', 'Did you mean "boundary"']),
        ({"problems": "[]"}, ["problems: name some"]),
        ({"problems": '["a", "b", "c", "d"]'}, ["Give their folder: --tables"]),
        ({"problems": '["sklearn-iris"]', "originals": '["rule"]'}, ["only a toy"]),
        ({"originals": '["svm", "math:pi"]'}, ['no original "svm"', "does not give a scikit-learn classifier"]),
        ({"pairs": '["moons"]'}, ["pairs: must be a table"]),
        ({"pairs.rule": '["moons"]'}, ['"moons with rule" comes 2 times']),
        ({"tables": '"nowhere"'}, ["nowhere is not a folder"]),
        ({"samplers": "[]"}, ["give `samplers`"]),
        ({"samplers": '[{name = "boundary", depth = 0}]'}, ["samplers[0].sampler.depth: must be at least 1"]),
        ({"shared.loop": '"single-pass"'}, ["shared.loop: cannot be set"]),
        ({"shared.hypothesis": '"tre"'}, ['Did you mean "tree"']),
        ({"methods.mine.budget": "5"}, ["methods.mine.budget: no such key"]),
        ({"methods.random.sampler": '"boundary"'}, ['"random" comes 2 times']),
        ({"metrics": '["acuracy"]'}, ['Did you mean "accuracy"']),
    ],
)
def test_faults_are_told_together_before_any_cell(bench, change, words):
    done = bench("\n".join(f"{key} = {value}" for key, value in (GOOD | change).items()))
    assert done.status == 1
    assert [said for said in words if said not in done.said] == []
    assert not Path("out").exists()
