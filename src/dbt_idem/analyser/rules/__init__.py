"""How a change passes through each part of a query. Each file opens with a query, and where a change in it leads."""
