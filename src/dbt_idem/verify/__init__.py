"""`idem verify`: reruns and rebuilds models on a scratch copy, and compares the rows."""
