"""Read files into plain data: scanning, song ids, decoding, features and labels."""
