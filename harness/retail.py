"""How an analyst would read and mine D. Chen's Online Retail export."""

RETAIL_OPTIONS = {
    "transaction_column": "InvoiceNo",
    "item_column": "StockCode",
    "label_column": "Description",
    "price_column": "UnitPrice",
    # Without free goods and fees.
    "where": ["UnitPrice>0", "StockCode!~POST|DOT|M|C2|D|S|B|BANK CHARGES|AMAZONFEE|CRUK|PADS"],
}
RETAIL_RULES = {"min_count": 198, "min_confidence": 0.5, "max_consequent_length": 1}
