"""Lives: a policy in a simulator, on the host or in JAX."""
