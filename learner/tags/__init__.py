"""Several tags on a row: one regression for all tags, and then a sparse halfspace for each.

    answers, names, guesses ─ regress ─▶ scores ─ calibrate ─▶ chances ─ sparsify ─▶ tagger
                                                                  └───── choose ───▶ band

An answer or a guess is a *mark* for each tag.
"""

PRESENT, ABSENT, UNKNOWN = 1, 0, -1
