"""Judges that users bring: items go in, and a score for each comes out.

A higher score is better, and a score may be missing. This package knows neither questions nor
documents. A judge's verdict is never counted as a person's mark.

    scores    reads a score as people and programs write it, and puts scores on one scale
    endpoint  asks a chat model for a verdict on each item
"""
