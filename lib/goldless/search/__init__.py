"""Notebooks 08 to 11: can queries made from a corpus compare search systems?"""
