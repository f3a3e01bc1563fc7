"""Evaluate, record and inspect, in Gymnasium's own env."""
