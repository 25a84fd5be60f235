"""The two queues. Work starts in the quick one, and moves to the long one if it runs too long."""

from typing import Literal

Lane = Literal["quick", "long"]
