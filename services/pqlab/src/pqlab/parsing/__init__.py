"""What every file that users write has in common: text, YAML with its places, quantities and sections."""
