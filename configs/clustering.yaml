# How many kinds of penguin do the measurements show? The species only scores the clusters.
dataset:
  path: ../data/penguins.csv
  target: species
  task: clustering
  ignore: [island, sex, year]
model:
  grid:
    - {type: kmeans, n_clusters: {grid: [2, 3, 4, 5, 6]}}
    - {type: gaussian_mixture, n_clusters: {grid: [2, 3, 4, 5, 6]}}
    - {type: agglomerative, n_clusters: 3}
    - dbscan
