"""The verbs, each a short composition of the layers below."""
