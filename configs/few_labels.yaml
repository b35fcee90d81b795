# With one training label in twenty, what do the unlabelled rows add?
dataset:
  path: sklearn:digits
model:
  grid: [logistic_regression, knn, self_training, label_spreading]
evaluation:
  folds: 5
  labelled: 0.05
  learning_curve: false
