# Do pretrained sentence embeddings beat words? Needs the `embeddings` extra; the first run fetches 90 MB.
#   mlexp compare configs/embeddings.yaml
dataset:
  path: ../data/authors.csv
  target: author
  group: book

features:
  text:
    grid:
      words: {type: tfidf, sublinear_tf: true}
      embeddings: {type: embeddings, model: Xenova/all-MiniLM-L6-v2, max_length: 48}

model: linear_svm

evaluation:
  folds: 4
