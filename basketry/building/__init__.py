"""One data set from a base, files and a catalogue. `dataset.build` has the steps in order."""
