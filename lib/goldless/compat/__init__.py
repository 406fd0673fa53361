"""Keeps programs that were written against an earlier release working.

`old_names` serves the names in the tables beside it. The other modules hold code that only such
programs call. Nothing here is needed to understand the study.
"""
