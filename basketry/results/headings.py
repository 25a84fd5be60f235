"""The columns in the workbench's words, for reports and workbooks that people read."""

_HEADINGS = {
    "items": "Items",
    "antecedent": "Baskets with these",
    "consequent": "Also have these",
    "count": "Baskets",
    "antecedent_count": "Baskets with the left side",
    "consequent_count": "Baskets with the right side",
    "support": "Share of baskets",
    "beyond": "Extra baskets",
    "excess": "Extra baskets",
    "confidence": "How often",
    "lift": "Lift",
    "expected": "By chance",
    "value": "Money",
    "consequent_value": "Money on the right",
    "transactions": "All baskets",
    "excess_value": "Extra money",
    "length": "Items",
    "antecedent_length": "Items on the left",
    "consequent_length": "Items on the right",
    "rest_count": "Baskets in the rest",
    "rest_antecedent_count": "Baskets with the left side in the rest",
    "baseline_confidence": "How often in the baseline",
    "baseline_change": "Change (points)",
    "confidence_change": "Change from the whole job (points)",
    "adjusted_change_p_value": "Adjusted p",
    "lacks_item": "An item is not sold",
}


def heading(name: str) -> str:
    if name.startswith("other_"):
        return f"{heading(name.removeprefix('other_'))} there"
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())
