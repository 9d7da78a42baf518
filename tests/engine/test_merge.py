import pytest
import torch

import tests.training  # noqa: F401
from cjl_mm.engine import merge_checkpoints
from cjl_mm.exceptions import ModelError


@pytest.fixture
def save(tmp_path):
    def save(name, state):
        tensors = {key: torch.tensor(value) for key, value in state.items()}
        torch.save(dict(state_dict=tensors), tmp_path / name)
        return str(tmp_path / name)

    return save


def test_weights_are_averaged_counts_are_kept_and_the_first_stage_is_replaced(tmp_path, save):
    sources = [
        save(name, {f"first_stage.{name}": 0.0, "refiner.weight": weight, "refiner.steps": 7})
        for name, weight in (("a", 1.0), ("b", 4.0))
    ]
    merge_checkpoints(sources, tmp_path / "out", save("first", dict(new=9.0)))
    merged = torch.load(tmp_path / "out")["state_dict"]
    assert merged == {"first_stage.new": 9, "refiner.weight": 2.5, "refiner.steps": 7}


def test_unlike_checkpoints_and_an_existing_file_are_refused(tmp_path, save):
    one, other = save("a", dict(weight=1.0)), save("b", dict(weight=[1.0, 2.0]))
    with pytest.raises(ModelError, match="other tensors"):
        merge_checkpoints([one, other], tmp_path / "out")
    with pytest.raises(ModelError, match="one stage only"):
        merge_checkpoints([one], tmp_path / "out", first_stage=other)
    with pytest.raises(ModelError, match="exists"):
        merge_checkpoints([one], tmp_path / "b")


def test_checkpoints_that_learned_apart_are_refused(tmp_path, save):
    one, other = torch.randn(2, 64, 64, generator=torch.Generator().manual_seed(0))
    sources = [
        save(name, dict(w=w.tolist()))
        for name, w in zip("abc", (one, one + other, other), strict=True)
    ]
    merge_checkpoints(sources[:2], tmp_path / "related")
    with pytest.raises(ModelError, match="averages their points"):
        merge_checkpoints(sources[::2], tmp_path / "unrelated")
