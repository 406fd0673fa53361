"""What the notebooks show: a module for each, with its tables, sentences, figures and claims.

The methods that they report on are in `qa` and `search`. Beside those modules lie what all of them
share: `display`, `figures`, `diagrams`, and `claim`, which turns numbers into a verdict.
"""
