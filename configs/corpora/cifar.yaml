# Ten classes of small photographs from CIFAR-10, with a subfolder for each. It needs the extra `deep`.
#   mlexp compare configs/corpora/cifar.yaml --set dataset.path=FOLDER/cifar.tar.gz
dataset: {path: cifar.tar.gz}
features: {type: embeddings, model: timm/vit_small_patch16_224.augreg_in21k_ft_in1k, size: 144}
model: svm
evaluation: {folds: 5, repeats: 1, learning_curve: false}
