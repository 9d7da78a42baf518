import math

import pytest
import torch
from torch.testing import assert_close

from cjl_mm.models import (
    ContourMSELoss,
    DiscLogisticLoss,
    DRMLoss,
    LogisticHeatmapLoss,
    OffsetErrors,
    OffsetL1Loss,
    RidgeMSELoss,
    SoftmaxHeatmapLoss,
)

# Landmark 0 has the normal (0.6, 0.8) and so the tangent (−0.8, 0.6). Landmark 1 has none.
NORMALS = torch.tensor([[[0.6, 0.8], [0, 0]]])


def cells(errors, landmarks):
    errors, landmarks = torch.tensor(errors, requires_grad=True), torch.tensor(landmarks)
    return OffsetErrors(errors, torch.ones(len(errors)), torch.zeros_like(landmarks), landmarks)


def test_eq_7_and_8_over_two_steps():
    loss = DRMLoss()
    batch = cells([[-1.0, 2.0], [0.0, -5.0]], [0, 0])  # Δt = 2 and −3, Δn = 1 and −4
    assert loss(batch, NORMALS).item() == pytest.approx(2.5 / 1.55001 + 2.5 / 1.75001)
    assert_close(loss.energies, torch.tensor([[0.9 + 0.65, 0.9 + 0.85]]))
    loss(batch, NORMALS)
    assert_close(loss.energies, torch.tensor([[0.9 * 1.55 + 0.65, 0.9 * 1.75 + 0.85]]))


def test_energies_carry_no_gradient():
    batch = cells([[-1.0, 2.0]], [0])
    DRMLoss()(batch, NORMALS).backward()
    expected = torch.tensor([-0.8, 0.6]) / 1.30001 + torch.tensor([0.6, 0.8]) / 1.00001
    assert_close(batch.errors.grad[0], expected)


def test_energies_are_saved_and_rest_outside_training():
    loss = DRMLoss().eval()
    loss(cells([[-1.0, 2.0]], [0]), NORMALS)
    assert loss.state_dict()["energies"].tolist() == [[1, 1]]


@pytest.mark.parametrize("weighting", ["paper", "balanced"])
def test_without_a_direction_the_error_is_euclidean(weighting):
    loss, batch = DRMLoss(weighting, num_landmarks=2), cells([[3.0, 4.0], [0.0, 0.0]], [1, 1])
    (value := loss(batch, NORMALS)).backward()
    assert value.item() == pytest.approx(2.5, rel=1e-4)
    assert (loss.energies == 1).all()
    assert batch.errors.grad.isfinite().all()


def test_balanced_weights_have_a_mean_of_one_for_each_landmark():
    loss = DRMLoss("balanced", num_landmarks=2)
    value = loss(cells([[-1.0, 2.0]], [0]), NORMALS)
    assert_close(loss.energies, torch.tensor([[1.3, 1.0], [1.0, 1.0]]))
    assert value.item() == pytest.approx(2 * (2 * 1.0 / 2.3) + 1 * (2 * 1.3 / 2.3), rel=1e-5)


def test_an_overflowed_step_leaves_the_energies_usable():
    loss = DRMLoss()
    loss(cells([[math.inf, 2.0]], [0]), NORMALS)
    assert loss.energies.tolist() == [[1, 1]]


def test_l1():
    assert OffsetL1Loss()(cells([[-1.0, 2.0], [0.0, -5.0]], [0, 1]), NORMALS).item() == 4


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (LogisticHeatmapLoss(), (math.log(4 / 3) + math.log(2)) / 2),
        (DiscLogisticLoss(), math.log(4 / 3) + math.log(2)),
        (SoftmaxHeatmapLoss(), math.log(4 / 3)),
    ],
)
def test_heatmap_losses_skip_unlabelled_landmarks(loss, expected):
    logits = torch.tensor([[[[math.log(3), 0]], [[9, -9]]]])
    target = torch.tensor([[[[1.0, 0]], [[0, 0]]]])
    assert loss(logits, target, torch.tensor([[1.0, 0]])).item() == pytest.approx(expected)


def test_contour_loss_skips_masked_cells():
    assert (
        ContourMSELoss()(torch.tensor([1.0, 3, 9]), torch.zeros(3), torch.tensor([1.0, 1, 0])) == 5
    )


def test_the_ridge_loss_is_per_unit_of_the_known_target():
    predicted, target = torch.tensor([1.0, 3, 9, 0]), torch.tensor([1.0, 1, 1, 0.5])
    assert RidgeMSELoss()(predicted, target, torch.tensor([1.0, 1, 0, 1])) == 4.25 / 2.5


def test_drm_without_directions_keeps_only_its_weight():
    errors = torch.tensor([[0.3, -0.1], [0.1, 0.1]])
    cells = OffsetErrors(errors, torch.ones(2), torch.zeros(2).long(), torch.arange(2))
    expected = errors.abs().sum(dim=1).mean() / (0.9 + 0.1 * errors.square().mean() + 1e-5)
    for normals in (torch.zeros(1, 2, 2), torch.tensor([[[0.6, 0.8], [1, 0]]])):
        assert DRMLoss(directional=False)(cells, normals).item() == pytest.approx(expected.item())
