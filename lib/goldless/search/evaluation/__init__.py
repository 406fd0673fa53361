"""Notebooks 11 to 11c: rank search systems with full judgments, with none, and with a few marks.

leaderboard          nDCG@10, the order of systems, and how far two orders agree (tau and regret)
judged_collections   the public collections whose real judgments test everything else
collection_scores    what a run saves of each collection
label_free           rankings from generated queries, and their rivals
pooling, relevance   the pairs that could be marked, and each one's chance of being relevant
expected_ndcg        nDCG from those chances
first_guess          what generated queries and judges say of a log before any mark
few_marks            the estimate from that guess and a few marks, and how sure it is
next_marks           the choice of the next pairs to mark
marking_trials       a simulated person who marks
judge_trials         real people's marks, and language models' recorded judgments
track_record         what the collections taught, as it ships with the tool
"""
