"""Pictures of networks, strings and weights. Only `plot` is imported with the package: it loads matplotlib late."""
