"""The tables and sentences that report the results of notebooks 08 to 11b."""
