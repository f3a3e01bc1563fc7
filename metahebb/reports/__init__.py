"""The HTML page, figures and video."""
