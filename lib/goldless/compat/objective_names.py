"""The name of each training objective, as release 0.2's notebook 09 looks it up."""

from goldless.search.tuning import objectives

OBJECTIVES = {
    objectives.MaskedWords: "MLM",
    objectives.Denoising: "TSDAE",
    objectives.PlainDenoising: "TSDAE",
    objectives.Similarity: "STS",
}
