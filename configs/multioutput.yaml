# Two numbers at once. They have different units, so R² ranks.
dataset:
  path: ../data/penguins.csv
  target: [body_mass_g, flipper_length_mm]
model:
  grid: [ridge, knn, svm]
evaluation:
  folds: 5
  metrics: [r2, rmse]
