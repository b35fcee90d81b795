# Topics by NMF, and clusters of the messages by their topics. The messages are synthetic.
dataset:
  path: ../data/synthetic_tickets.csv
  task: clustering
features:
  words: {type: tfidf, columns: message}
steps:
  - {type: nmf, n_components: 5}
model: {type: kmeans, n_clusters: {grid: [2, 4, 6, 8]}}
