"""A mining job for each parameter."""

RULES = {"min_confidence": 0.5}

# In these, {a} and {b} stand for the two most frequent items.
JOBS = {
    "Itemsets": {},
    "dhp": {"algorithm": "dhp"},
    "Generators": {"target": "generators"},
    "max_length": {"max_length": 2},
    "must_contain": {"must_contain": "{a}"},
    "exclude_items": {"exclude_items": "{a}"},
    "Rules": RULES,
    "Rules from closed sets": RULES | {"target": "closed"},
    "min_lift": RULES | {"min_lift": 5},
    "max_antecedent_length": RULES | {"max_antecedent_length": 1},
    "antecedent_items": RULES | {"antecedent_items": "{a}"},
    "consequent_items": RULES | {"consequent_items": "{a}"},
    "drop_redundant": RULES | {"drop_redundant": True},
    "max_p_value": RULES | {"max_p_value": 0.01},
    "Findings": {"top_rules": 100},
    "Findings with must_contain": {"top_rules": 100, "must_contain": "{a}"},
    "Substitutes": {"top_rules": 100, "direction": "negative"},
    "shards": {"shards": 4},
}
