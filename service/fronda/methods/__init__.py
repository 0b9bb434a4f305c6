"""The two parsing methods, each behind the protocol in `engine/method.py`."""
