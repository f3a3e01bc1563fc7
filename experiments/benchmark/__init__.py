"""Time training beside bare physics and beside its peers, and time every other interface."""
