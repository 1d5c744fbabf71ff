# Every parameter at its default, from `make reference`. 0 or "" means unset.
/**:
  ros__parameters:
    # Which of the paper's variants makes the mask. Values: original, ibp, iebp, dbp, debp, debp-p.
    method: "debp-p"
    # The shape that a vote covers: a learned silhouette, or the paper's rectangles and wide dilation. Values:
    # silhouette, rectangle.
    extension: "silhouette"
    # Pixels of at least this confidence are not background. Unset: the model's own, set at 1% leak. Values: above 0
    # to 1.
    threshold: 0.0
    # The smallest person to look for. Unset: a quarter of the image's height. Values: from 24 to 64000.
    min_person_height_px: 0
    # The largest person to look for. Unset: the image's height. Values: from 24 to 64000.
    max_person_height_px: 0
    # Boxes of a lower score are left out. It does not change the mask. Values: from 0.001 to 0.999.
    min_detection_score: 0.5
    # A model from `train parts`, or a voc-release 4 `.mat` file. Unset: the packaged model.
    part_model: ""
    # The most threads that work on a frame, in all libraries together. Values: from 1 to 64.
    threads: 2
    # Configure and activate at start-up, without a lifecycle manager.
    autostart: true
    # `compressed` reads `CompressedImage` from `<image>/compressed`. Values: raw, compressed.
    image_transport: "raw"
