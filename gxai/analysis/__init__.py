"""An analysis as a value in memory. Nothing here touches a file."""
