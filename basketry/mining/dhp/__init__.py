"""Direct Hashing and Pruning with a perfect hash (Najadat, Shatnawi and Obiedat)."""
