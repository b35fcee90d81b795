# Is a penguin male or female? One model, with features chosen from the column types.
#   mlexp train configs/classification.yaml
#   mlexp predict latest data/penguins.csv
dataset:
  path: ../data/penguins.csv   # relative to this file
  target: sex                  # the 11 rows without one are never scored
  positive: female             # the class that f1, precision and recall are about
  ignore: [year]

model: logistic_regression     # see `mlexp list models`
