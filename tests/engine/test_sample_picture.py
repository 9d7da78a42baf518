import numpy as np
import torch
from mmengine.structures import InstanceData, PixelData

from cjl_mm.engine import draw_sample, launch
from cjl_mm.engine import overlays as overlay_hook
from cjl_mm.reporting.overlay import RED
from tests.helpers import ISBI19
from tests.training import atlas_batch, short_config


def test_a_map_is_drawn_where_its_cell_lies():
    (sample,) = atlas_batch(short_config().test_dataloader, films=1)["data_samples"]
    width, height = sample.input_size
    cell_in_view = 4 * np.array([20, 25]) + 1.5
    point = (cell_in_view / sample.input_size - 0.5) * sample.input_scale + sample.input_center
    sample.pred_instances = InstanceData(keypoints=np.tile(point, (1, 19, 1)))
    plain = draw_sample(sample, ISBI19)
    ridge = torch.zeros(1, height // 4, width // 4)
    ridge[0, 25, 20] = 1
    sample.pred_fields = PixelData(contour_heatmaps=ridge)
    tinted = (draw_sample(sample, ISBI19) != plain).any(axis=2)
    dot = (plain == RED).all(axis=2)
    assert np.abs(np.argwhere(tinted).mean(axis=0) - np.argwhere(dot).mean(axis=0)).max() < 1.5


def test_overlays_get_the_maps_that_the_head_predicts(tmp_path, demo_checkpoint, monkeypatch):
    fields = []

    def record(sample, schema):
        fields.append(set(sample.pred_fields.keys()))
        return draw_sample(sample, schema)

    monkeypatch.setattr(overlay_hook, "draw_sample", record)
    launch.enable_overlays(cfg := short_config(tmp_path), tmp_path / "shown", interval=100)
    launch.test(cfg, demo_checkpoint)
    assert fields == [{"heatmaps", "contour_heatmaps"}]
