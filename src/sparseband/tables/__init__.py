"""Files in and out: reading what people really save, and writing exports."""
