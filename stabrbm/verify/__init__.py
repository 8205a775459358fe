"""The exact certificate, and the independent cross-check by Stim."""
