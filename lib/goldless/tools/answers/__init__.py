"""`goldless qa` and `goldless calibrate`, reported by the notebook your_questions."""
