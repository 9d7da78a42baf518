import numpy as np
from mmpose.codecs import MSRAHeatmap

import tests.training  # noqa: F401
from cjl_mm.codecs import BoundedDARKHeatmap

SETTINGS = dict(
    input_size=(192, 192), heatmap_size=(96, 96), sigma=6, unbiased=True, blur_kernel_size=35
)


def test_a_gaussian_is_decoded_between_cells():
    codec, point = BoundedDARKHeatmap(**SETTINGS), np.array([[[90.8, 101.1]]])
    decoded, _ = codec.decode(codec.encode(point)["heatmaps"])
    np.testing.assert_allclose(decoded, point, atol=0.05)


def test_a_spike_on_a_slope_stays_where_it_is():
    y, x = np.mgrid[:96, :96]
    ridge = 0.3 * np.exp(0.01 * (x - 48) - (y - 48) ** 2 / 72)[None].astype(np.float32)
    ridge[0, 48, 48] += 0.3
    stock, _ = MSRAHeatmap(**SETTINGS).decode(ridge)
    bounded, _ = BoundedDARKHeatmap(**SETTINGS).decode(ridge)
    assert np.abs(stock - 96).max() > 40
    np.testing.assert_array_equal(bounded, [[[96, 96]]])
