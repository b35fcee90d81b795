# How far does a rule on a single column get?
dataset:
  path: ../data/penguins.csv
  target: species
model: one_rule
