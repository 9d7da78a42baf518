# The compact CJL on every device, with 29 landmarks in the convention of Aariz.
_base_ = ["cjl_compact.py"]

model = dict(head=dict(schema="aariz29"))

_films = dict(protocol="all-devices", schema="aariz29")
train_dataloader = dict(dataset=dict(**_films, isbi_junior_landmarks=["SoftPog", "B"]))
val_dataloader = dict(dataset=_films)
test_dataloader = dict(dataset=_films)
