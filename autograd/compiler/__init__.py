"""Turns recorded graphs into native code. It knows ops, and no calculus."""
