"""Views of a model that methods and metrics work on: shortcuts where its structure allows, else plain calls."""
