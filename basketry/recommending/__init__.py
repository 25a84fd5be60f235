"""Learning a recommender's rules, suggesting items from any job's rules, and scoring that."""
