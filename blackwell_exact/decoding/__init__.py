"""What a linear readout can decode."""
