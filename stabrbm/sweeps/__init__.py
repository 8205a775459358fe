"""Phase diagrams: training over a grid of parameters, here or on a cluster."""
