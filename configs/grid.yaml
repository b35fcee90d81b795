# Which model, on which features? Each combination of the grids is one candidate: 2 x 5 here.
#   mlexp compare configs/grid.yaml
dataset:
  path: ../data/penguins.csv
  target: sex

features:
  body: {type: numeric, columns: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]}
  species:
    grid:                      # labels name the choices; null leaves the group out
      with species: {type: one_hot, columns: species}
      without species: null

model:
  grid:
    - logistic_regression
    - {type: decision_tree, max_depth: 4}
    - {type: knn, n_neighbors: {grid: [1, 5, 25]}}

evaluation:
  metrics: [accuracy, roc_auc]
