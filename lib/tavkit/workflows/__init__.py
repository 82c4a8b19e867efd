"""Whole jobs that join the pure core to the edges. Commands and model tools call these."""
