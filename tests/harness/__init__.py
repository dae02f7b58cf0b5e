"""What the system tests, integration tests and benchmarks share."""
