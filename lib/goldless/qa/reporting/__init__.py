"""The tables and sentences that report the results of notebooks 00 to 07b, a module to each."""
