# How far does a car go on a gallon? Least squares on features that are spelled out.
#   mlexp crossval configs/regression.yaml
dataset:
  path: ../data/cars.csv
  target: mpg
  id: name                     # carried into the predictions, and never a feature

features:                      # columns that no group names are unused
  measures: {type: numeric, columns: [weight, horsepower, year]}
  origin: {type: one_hot, columns: origin}

model:
  type: linear_regression
  target_transform: log        # scores stay in miles per gallon

evaluation:
  metrics: [rmse, mae, r2]     # the first one ranks
