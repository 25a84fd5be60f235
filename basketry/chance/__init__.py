"""Tests of significance, and corrections for making many of them."""
