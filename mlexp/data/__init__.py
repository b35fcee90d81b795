"""Files to a Dataset: readers, column types, joins."""
