"""The tuner, and the file of its results that launches consult."""
