# Do hidden tastes predict stars better than offsets alone (n_components: 0)? The ratings are synthetic.
dataset:
  path: ../data/synthetic_ratings.csv
  target: stars
  task: regression
model:
  type: matrix_factorization
  user: user
  item: film
  n_components: {grid: [0, 1, 5]}
evaluation:
  folds: 5
