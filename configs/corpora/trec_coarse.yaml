# Li and Roth's 6 coarse classes of questions, by a fine-tuned network. It needs the extra `deep`.
#   mlexp train configs/corpora/trec_coarse.yaml --set dataset.path=FOLDER/questions.csv
dataset:
  path: questions.csv
  target: label
  relabel: {'ABBR:*': ABBR, 'DESC:*': DESC, 'ENTY:*': ENTY, 'HUM:*': HUM, 'LOC:*': LOC, 'NUM:*': NUM}
model: {type: transformer, model: distilbert/distilroberta-base, batch_size: 32, learning_rate: 0.0001}
