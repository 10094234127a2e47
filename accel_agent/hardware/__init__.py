"""The agent's work on devices: mdevs, USB attachment, FPGA programming and cleaning."""
