# Who wrote a passage? Whole books are held out, so that a book's names and subject do not give it away.
#   mlexp compare configs/authorship.yaml
dataset:
  path: ../data/authors.csv
  target: author
  group: book

features:
  grid:
    function words: {style: {type: style, parts: [function_words]}}
    all of style: {style: style}

model:
  grid:
    nearest: {type: knn, n_neighbors: 1, metric: manhattan}   # on function words, Burrows's Delta
    logistic: {type: logistic_regression, C: 0.05}

evaluation:
  folds: 4
