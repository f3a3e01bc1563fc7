"""The classical learning rules, run on metahebb's plasticity code and held to known answers."""
