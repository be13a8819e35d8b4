"""The methods by name, in plain words."""

CLASSICAL = {
    "exact": "Links records that agree on every field.",
    "all-but-one": "Links records that agree on every field but one.",
    "fellegi-sunter": "Weighs each field's agreement, with weights estimated by EM. Doubtful cases go to clerks.",
}
"""These use no labels."""

REFERENCE = {
    "jw-mec": "Jaro–Winkler similarities and a density ratio. Always links the top candidate.",
    "jw-logistic": "Jaro–Winkler similarities and logistic regression.",
    "cosine-mec": "Embedding cosines and a density ratio. Always links the top candidate.",
    "cosine-logistic": "Embedding cosines and logistic regression.",
    "cosine-svm": "Embedding cosines and a support vector machine.",
    "cosine-xgboost": "Embedding cosines and boosted trees.",
    "cosine-mlp": "Embedding cosines and a small neural network.",
    "cross-encoder": "A transformer reads every candidate pair. Slow without a GPU.",
}
"""The published reference workflow. These need labels and a pretrained model, and have fine-tuned forms."""

DESCRIPTIONS = {"auto": "The default. Needs no labels, and learns from any that there are."} | CLASSICAL | REFERENCE
