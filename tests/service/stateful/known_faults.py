"""Where the service departs from the reference, and the walk keeps clear until it is mended.

Set a flag to False to test the mend, and then delete it with the code that reads it.
"""

# A session that starts from an export trains on the audits' labels in it.
EXPORTS_FORGET_AUDITS = True
