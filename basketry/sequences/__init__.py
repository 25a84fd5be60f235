"""What customers buy over time: their visits, and the items that follow one another."""
