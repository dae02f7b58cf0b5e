"""Simulated AMD GPU nodes, on which the real ROCm runtime starts."""
