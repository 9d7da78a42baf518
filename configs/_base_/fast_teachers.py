# The results that fast_recipe/Makefile has the default model's teachers write.
teachers = ["work_dirs/fast_recipe/by_teacher", "work_dirs/fast_recipe/by_larger"]
