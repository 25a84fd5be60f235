"""What the tests and the benchmarks share: a real service, and generated data."""
