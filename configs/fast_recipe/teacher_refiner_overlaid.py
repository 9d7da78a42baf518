# The same run with anatomy laid over the patches. The mean of the two refiners beats either.
_base_ = ["teacher_refiner.py"]

train_pipeline = [*_base_.patches, dict(type="RandomOverlay"), *_base_.finish]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
