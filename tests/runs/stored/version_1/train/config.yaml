name: cars
dataset:
  path: ../../../../../data/cars.csv
  target: mpg
model: ridge
evaluation:
  learning_curve: false
  duplicates: auto
  tuning:
    folds: 5
    trials: 30
seed: 0
