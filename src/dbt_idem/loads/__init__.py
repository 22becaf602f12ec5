"""What idem's logs say of past loads, and the periods that loads go by."""
