"""Commands that produce everything under results/. README.md maps each claim to one."""
