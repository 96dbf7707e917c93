"""What a session asks about each row: one of some classes, or any of some tags.

An answer is stored as a text, its *label*, that only its question need understand.
"""
