"""What is kept on disk: the container, the weights file and atomic writes."""
