"""Images: checking, decoding, scaling, cropping and drawing."""
