"""Gene programmes in a hidden layer: dictionaries, ACE, CRAFT and COCKATIEL."""
