"""Reading traces: what a run cost, where a fact went, checks, comparisons and tuning."""
