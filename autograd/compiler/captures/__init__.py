"""What a function can read besides its arguments, watched so that compiled code is never stale."""
