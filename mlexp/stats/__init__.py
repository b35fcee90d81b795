"""Pure functions on arrays and frames: describe, associate, test, diagnose."""
