"""Names to scikit-learn objects. Entries are data, and import their estimators late."""
