name: penguins
dataset:
  path: ../../../../../data/penguins.csv
  target: species
model:
  grid: [logistic_regression, naive_bayes]
evaluation:
  folds: 3
  learning_curve: false
  duplicates: auto
  tuning:
    folds: 5
    trials: 30
seed: 0
