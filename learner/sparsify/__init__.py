"""From a guide's scores to a sparse halfspace for each class or tag.

target ─ draw ─▶ examples ─ select ─▶ centre ─ hinge solve, hard threshold ─▶ halfspace
"""
