"""The back end for arrays: expressions are fused into groups, and each becomes a loop nest."""
