"""Notebook 07c: is a paragraph supported by the passages that its writer was given?

statements  cuts an answer into statements, and finds the sentences that bear on each
entailment  the model that says whether those sentences entail a statement
signals     counts a statement's new words, and weighs them by that model's doubt
judge       the regression from those signals to a probability, which `goldless qa` ships
shift       a rival that is not shipped: how the passages move a language model's hidden states

The notebook's experiments:

rivals       every judge's score, on data sets that it has not learnt from
with_marks   each judge's bias, and what a few marks make of it
regressions  plants false details in a batch, and sees whether a comparison catches them
"""
