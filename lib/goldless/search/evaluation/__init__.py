"""Notebooks 11 and 11b: rank search systems with full judgments, with none, and with a few marks.

leaderboard          nDCG@10, the order of systems, and how far two orders agree (tau and regret)
judged_collections   the public collections whose real judgments test everything else
collection_scores    what a run saves of each collection
label_free           rankings from generated queries, and their rivals
pooling, relevance   the pairs that could be marked, and each one's chance of being relevant
few_marks            nDCG@10 from a few marks, and the choice of the next ones
marking_trials       a simulated person who marks
track_record         what the collections taught, as it ships with the tool
"""
