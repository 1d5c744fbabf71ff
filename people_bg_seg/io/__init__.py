"""Images, videos and data sets in; masks, boxes and overlays out."""
