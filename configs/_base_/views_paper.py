# The steps of views_compact.py at the paper's input size, for every full-size model.
_base_ = ["views_compact.py"]
from cjl_mm.engine import set_variables

set_variables(_base_, input_size=(640, 800))
train_dataloader = dict(batch_size=1, num_workers=2, persistent_workers=True)
