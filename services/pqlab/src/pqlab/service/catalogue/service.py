"""What can be measured, and the ready-made experiments."""
