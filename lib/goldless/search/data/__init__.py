"""Documents, queries, judgments and rankings, from users' files and the public collections."""
