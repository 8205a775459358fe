"""One module for each file format. `detect` tells them apart, and `text` and `matrix` hold what they share."""
