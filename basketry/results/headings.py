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
    "confidence_change": "Change (points)",
    "adjusted_change_p_value": "Adjusted p",
    "lacks_item": "An item is not sold",
}


def heading(name: str) -> str:
    if name.startswith("other_"):
        return f"{heading(name.removeprefix('other_'))} there"
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())
