"""Commands that produce everything under results/."""
