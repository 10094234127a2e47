"""The writes to hardware, with the checks before each, and the process that makes them."""
