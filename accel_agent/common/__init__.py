"""What all services share: errors, logging and signals, probes, metrics, clients and names."""
