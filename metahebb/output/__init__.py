"""Progress, tables, learning curves and TensorBoard."""
