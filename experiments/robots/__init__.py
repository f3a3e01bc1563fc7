"""Other people's robots, trained from their files alone."""
