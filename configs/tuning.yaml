# Tuned models, honestly scored: each `tune` is settled on inner splits of every training set.
#   mlexp compare configs/tuning.yaml
dataset:
  path: ../data/cars.csv
  target: mpg
  ignore: name

model:
  grid:
    - {type: ridge, alpha: {tune: auto}}                        # the registry's values
    - {type: knn, n_neighbors: {tune: [1, 3, 5, 9, 15]}}        # a list
    - {type: svm, C: {tune: {log: [0.1, 100]}}}                 # sampled on a log scale

evaluation:
  folds: 5
  tuning: {folds: 3, trials: 8}
