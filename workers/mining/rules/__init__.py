"""Association rules from a job's itemsets."""
