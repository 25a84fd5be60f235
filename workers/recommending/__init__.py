"""Learning a recommender's rules, and measuring any job's recommendations."""
