# The steps that train the default model. `make model` runs them, and goes on where it was stopped.
# OPTIONS go to every training run, such as OPTIONS=train_cfg.max_epochs=1 for a rehearsal.
CJL_DATA ?= data
FILMS := $(CJL_DATA)/isbi2015/RawImage/TrainingData $(CJL_DATA)/aariz/train/Cephalograms
CONFIGS := configs/fast_recipe
WORK := work_dirs/fast_recipe

# Trains the config $(1) with the setting $(2), and copies its last checkpoint to the target.
define train
python tools/train.py $(1) --resume --work-dir $(basename $@) --cfg-options $(2) $(OPTIONS)
cp "$$(cat $(basename $@)/last_checkpoint)" $@
endef
MERGE := python tools/merge_checkpoints.py
PREDICT := cjl predict $(FILMS) --formats json --force

.DELETE_ON_ERROR:

work_dirs/fast_model: | $(WORK)/student_refiner.pth
	cjl export configs/cjl_fast.py $| --int8 --out $@

# The teacher's first stage learns in two rounds, and is joined to the larger model's refiner.
$(WORK)/damage.pth:
	$(call train,configs/cjl_fast.py,load_from=None)

$(WORK)/teacher_first_stage.pth: | $(WORK)/damage.pth
	$(call train,$(CONFIGS)/teacher_first_stage.py,model.init_cfg.checkpoint=$|)

$(WORK)/teacher_start.pth: | $(WORK)/teacher_first_stage.pth
	$(MERGE) cjl://shipped --first-stage $| --out $@

# Two refiners learn from there, and the mean of their weights is better than either.
REFINERS := $(WORK)/teacher_refiner.pth $(WORK)/teacher_refiner_overlaid.pth

$(REFINERS): $(WORK)/%.pth: | $(WORK)/teacher_start.pth
	$(call train,$(CONFIGS)/$*.py,load_from=$|)

$(WORK)/teacher.pth: | $(REFINERS)
	$(MERGE) $| --out $@

$(WORK)/teacher_model: | $(WORK)/teacher.pth
	cjl export $(CONFIGS)/teacher_refiner.py $| --int8 --out $@

# That teacher and the larger model label the training films.
$(WORK)/labelled: | $(WORK)/teacher_model
	$(PREDICT) --model $| --out $(WORK)/by_teacher
	$(PREDICT) --model cjl_mm/assets/model --out $(WORK)/by_larger
	touch $@

# The student learns from them, one stage after the other. Its refiner starts as the mean of theirs.
$(WORK)/student_first_stage.pth: | $(WORK)/labelled
	$(call train,$(CONFIGS)/student_first_stage.py,model.init_cfg.checkpoint=$(WORK)/teacher.pth)

$(WORK)/student_start.pth: | $(WORK)/student_first_stage.pth
	$(MERGE) $(WORK)/teacher.pth cjl://shipped --first-stage $| --out $@

$(WORK)/student_refiner.pth: | $(WORK)/student_start.pth
	$(call train,$(CONFIGS)/student_refiner.py,load_from=$|)
