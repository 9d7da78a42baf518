_base_ = ["new_loss.py"]
custom_imports = dict(imports=["cjl_mm.plugin", "my_loss", "my_parts"])

model = dict(neck=dict(_delete_=True, type="GateNeck"))
