"""The parameters: their declarations, and the files and options that set them."""
