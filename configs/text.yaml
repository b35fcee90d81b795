# Who wrote this passage: Crane, Hawthorne or Twain?
#   mlexp crossval configs/text.yaml
dataset:
  path: ../data/authors.csv
  target: author
  group: book                  # score on unseen books, or the names of characters give the answer away

features:
  words: {type: tfidf, columns: text, sublinear_tf: true}

model: linear_svm

evaluation:
  folds: 4
