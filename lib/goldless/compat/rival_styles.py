"""The order in which earlier releases listed the styles of generated query."""

ORDER = [
    "sentence, kept",
    "keywords, kept",
    "sentence",
    "keywords",
    "synonyms",
    "random run",
    "paraphrase",
    "paraphrase keywords",
    "paraphrase synonyms",
    "paraphrase random run",
    "paraphrase around keywords",
    "title",
    "near documents credited",
    "hard by stems",
    "hard",
]
