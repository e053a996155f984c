"""Files in, plain data out: scanning, identity, decoding, features and labels."""
