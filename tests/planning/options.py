"""Options under which a planned project trains in seconds, and downloads nothing."""

from cjl_mm.engine import load_config


def quickly(config):
    has_two_stages = "refiner" in load_config(config).model
    first = "model.first_stage.backbone" if has_two_stages else "model.backbone"
    options = {
        "input_size": [64, 64],
        "train_cfg.max_epochs": 1,
        f"{first}.vit.pretrained": False,
        f"{first}.vit.depth": 1,
        f"{first}.cnn.pretrained": False,
        f"{first}.cnn.layers": [1, 1, 1, 1],
        "model.first_stage.neck.num_rounds" if has_two_stages else "model.neck.num_rounds": 1,
    }
    return options | ({"model.refiner.backbone.pretrained": False} if has_two_stages else {})
