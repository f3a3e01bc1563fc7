"""The kernel against MuJoCo: its error after one step, and its speed with no policy."""
