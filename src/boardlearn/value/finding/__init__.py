"""What random games show of a user's game. `shapes`, `numbers` and `windows` are built on that.

The answer is one value, `Findings`, which is saved with the weights. So any finder here may be improved.
"""
