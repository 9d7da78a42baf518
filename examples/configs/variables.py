_base_ = ["../../configs/cjl_compact.py"]
from cjl_mm.engine import set_variables

set_variables(_base_, schema="aariz29", input_size=(192, 224), codec=dict(radius=12))
