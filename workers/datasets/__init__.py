"""From the lines of each file to the one table that a data set keeps. Knows no Redis or HTTP."""
