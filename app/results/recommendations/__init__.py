"""The items that a job's rules suggest for baskets. The API and evaluations both ask here."""
