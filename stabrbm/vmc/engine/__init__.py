"""The compiled kernels, their tables and threads, and the linear algebra of a step."""
