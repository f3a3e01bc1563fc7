"""Envs, and the terms of the locomotion tasks."""
