"""Table 1 and the figures of Najarro and Risi (2020), on the paper's own robot."""
