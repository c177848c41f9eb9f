"""What differs: normalisation, designs, a linear model per gene, and shared factors. It needs no trained model."""
