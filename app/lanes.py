"""The two queues. All work starts in the quick one, and moves on once it has proved long."""

from typing import Literal

Lane = Literal["quick", "long"]
