import math

import pytest
import torch

from cjl_mm.models import contour_normals

Y, X = torch.meshgrid(torch.arange(64.0), torch.arange(56.0), indexing="ij")


def normal_at(distance, point):
    ridge = torch.exp(-(distance**2) / 2) * (distance.abs() <= 3)
    return contour_normals(ridge[None, None], torch.tensor([[point]]))[0, 0]


def degrees_off(normal, x, y):
    return math.degrees(math.acos(min(abs(float(normal[0] * x + normal[1] * y)), 1)))


@pytest.mark.parametrize("degrees", range(0, 180, 15))
def test_on_the_ridge_of_a_line_and_at_its_end(degrees):
    nx, ny = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across, along = (X - 27.3) * nx + (Y - 31.6) * ny, (Y - 31.6) * nx - (X - 27.3) * ny
    assert degrees_off(normal_at(across, (27.3, 31.6)), nx, ny) < 2
    assert degrees_off(normal_at(torch.hypot(across, along.clamp(min=0)), (27.3, 31.6)), nx, ny) < 2


@pytest.mark.parametrize("degrees", range(0, 360, 25))
def test_on_the_ridge_of_a_circle(degrees):
    nx, ny = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    normal = normal_at(torch.hypot(X - 27, Y - 31) - 15, (27 + 15 * nx, 31 + 15 * ny))
    assert degrees_off(normal, nx, ny) < 2


def test_a_round_blob_has_no_direction():
    assert not normal_at(torch.hypot(X - 27, Y - 31), (27.0, 31.0)).any()


def test_a_flat_map_has_no_direction_and_finite_gradients():
    flat = torch.zeros(1, 1, 16, 16, requires_grad=True)
    normals = contour_normals(flat, torch.tensor([[[8.0, 8.0]]]))
    normals.sum().backward()
    assert not normals.any()
    assert flat.grad.isfinite().all()
