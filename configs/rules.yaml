# Which items are bought together? The baskets are synthetic: data/build_baskets.py plants three habits in them.
#   mlexp analyze configs/rules.yaml
dataset:
  path: ../data/baskets.csv
  format: baskets
analysis:
  rules: {min_support: 0.03, min_confidence: 0.6}
