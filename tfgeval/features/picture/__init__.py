"""What is measured on the pixels of whole frames and of regions."""
