# Parts of speech on the UD English Web Treebank, by a fine-tuned network. It needs the extra `deep`.
#   mlexp train configs/corpora/ewt.yaml --set dataset.path=TRAIN_FILE --set dataset.test=TEST_FILE
dataset:
  path: en_ewt-ud-train.conllu.gz
  test: en_ewt-ud-test.conllu
  target: upos
model: {type: transformer, model: distilbert/distilroberta-base, epochs: 1, learning_rate: 0.00015}
