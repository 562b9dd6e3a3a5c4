"""From labelled examples to a model, and how good that model is."""
