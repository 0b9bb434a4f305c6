"""Universal Dependencies: `Sentence`, tree algorithms, and the file formats."""
