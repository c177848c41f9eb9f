"""What is predicted, and from which samples: classes, numbers and survival, with their losses, measures, splits and shuffles."""
