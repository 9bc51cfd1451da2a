"""What the report of any policy study says: the verdict, and how far it can be trusted."""
