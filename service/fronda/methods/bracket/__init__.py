"""The bracket method: a LLaMA writes the tree, and a grammar keeps it valid."""
