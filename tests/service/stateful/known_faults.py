"""Where the service departs from the reference, and the walk keeps clear until it is mended.

Set a flag to False to test the mend, and then delete it with the code that reads it.
"""

# An answer on a row ends other annotators' audit leases on it, so their answers go to training.
ANSWERS_END_AUDIT_LEASES = True

# A row stays held out when the last answer that an ended audit had on it is undone or withdrawn.
UNDONE_AUDIT_ROWS_STAY_HELD = True

# A restored ruling outranks those that were made after it.
RESTORED_RULINGS_COUNT_AS_NEW = True

# A session that starts from an export trains on the audits' labels in it.
EXPORTS_FORGET_AUDITS = True

# Training on an audit starts no fit if it only overturns labels, and so changes no count.
TRAINING_ON_AN_AUDIT_MAY_NOT_REFIT = True
