"""Pure JAX for one individual: rules, layers and genomes."""
