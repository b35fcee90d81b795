# Each message has one to three topics, in one list column. The messages are synthetic.
dataset:
  path: ../data/synthetic_tickets.csv
  target: topics
  types: {topics: list}
features:
  words: {type: tfidf, columns: message}
model:
  grid: [naive_bayes, logistic_regression, linear_svm]
evaluation:
  folds: 5
