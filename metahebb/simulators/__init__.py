"""One interface to every way of stepping a task."""
