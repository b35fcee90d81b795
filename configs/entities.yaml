# Find the people and places in a synthetic corpus. BIO tags are scored by whole spans.
#   mlexp train configs/entities.yaml
dataset:
  path: ../data/tagged.conll
  columns: [form, upos, entity]
  target: entity

features:
  words: {type: window, columns: form, size: 2, suffixes: 4}

model: {type: tagger, estimator: logistic_regression}
