# What is in the penguin data, and what tells the species apart?
#   mlexp analyze configs/analyze.yaml
dataset:
  path: ../data/penguins.csv
  target: species
analysis:
  pairs: [[bill_length_mm, bill_depth_mm], [sex, body_mass_g]]
  by: [island]
