"""The labelling page: a loopback web server over a store, and the script that it serves."""
