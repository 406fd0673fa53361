"""How far to trust a reader: confidence in one answer, and the accuracy of many.

Notebook 06, a confidence for each answer:

    evidence        what a method may know about an answer
    graded_answers  evidence beside the truth, and its division into training and test rows
    logistic        the logistic regression that most methods use
    one_reader      step 2: three methods that need only one reader
    support         step 3: how much probability a reader puts on an answer
    two_readers     step 3: the judge that turns two readers' support into a confidence
    calibrator      the file of fitted models that `goldless qa` reads

Notebook 07, the accuracy of many answers:

    without_labels  rough estimates, and a warning for strange data
    whole_file      corrects the two readers' estimate by what the whole file shows
    with_labels     an interval and an acceptance threshold from a few random labels

Notebook 07b, another system's answers:

    prose           finds the span or the refusal in a sentence

The notebooks' experiments on those methods:

    left_out        runs each on data sets that it has not learnt from
    method_scores   scores the results against the truth
"""
