"""Association rules from itemsets: by thresholds, as findings, and recounted on other baskets."""
