"""The estimators that scikit-learn lacks. Their import paths are part of the run format."""
