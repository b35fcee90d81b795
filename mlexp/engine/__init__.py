"""Candidates × splits to fits: the plan, its execution and the cache."""
