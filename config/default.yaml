# Every parameter at its default, from `make reference`. 0 or "" means unset.
/**:
  ros__parameters:
    # What makes the mask: one of the paper's six variants, the network, or both fused. Values: original, ibp, iebp,
    # dbp, debp, debp-p, net, debp-p+net.
    method: "debp-p+net"
    # The share of person pixels that may be called background, in scenes like the calibration's. Values: from 0.001
    # to 0.1.
    leak_budget: 0.01
    # A file from `calibrate`. Unset: the packaged one.
    calibration: ""
    # Pixels of at least this confidence are not background. Unset: it follows from `leak_budget`. Values: above 0
    # to 1.
    threshold: 0.0
    # The frame's long side as the network sees it. Larger finds more distant people, and is slower. Unset: the
    # model's own, which is 384 for the packaged one. Values: from 256 to 640 in steps of 64.
    net_input_px: 0
    # A model from `train net`. Unset: the packaged model.
    net_model: ""
    # Where the network runs: cpu, cuda, tensorrt or openvino, or several with commas between.
    providers: "cpu"
    # In the paper's variants, what a vote covers: a learned silhouette, or the paper's rectangles. Values:
    # silhouette, rectangle.
    extension: "silhouette"
    # The smallest person that the part model looks for. Unset: a quarter of the image's height. Values: from 24 to
    # 64000.
    min_person_height_px: 0
    # The largest person that the part model looks for. Unset: the image's height. Values: from 24 to 64000.
    max_person_height_px: 0
    # With intrinsics, `min_person_height_px` defaults to a 1.5 m person this far away. Values: from 0.5 to 200.
    max_range_m: 0.0
    # Metres for each unit of a depth message. Unset: 0.001 for 16-bit depth, and 1 for float. Values: from 1e-06 to
    # 1.
    depth_scale: 0.0
    # Whether the image topic is rectified, so that P of its camera_info applies, or raw, for K and D. Values: auto,
    # rectified, raw.
    rectification: "auto"
    # The axes of the image's tf frame: `optical` has z forward, `body` has x forward, `auto` asks tf. Values: auto,
    # optical, body.
    camera_axes: "auto"
    # The robot's tf frame. The floor is its plane z = 0.
    base_frame: "base_footprint"
    # The tf frame that does not move, in which people are tracked.
    fixed_frame: "odom"
    # An image that is non-zero on the robot's own body. Those pixels are unknown.
    ignore_mask: ""
    # For how many stamped frames a person who flickers out stays masked. Values: from 0 to 30.
    memory_frames: 3
    # Stamped frames, or their depth, that only repeat earlier ones for a second are not trusted.
    detect_frozen: true
    # Parts of the view that a cover, dirt, glare, fog or defocus hides are unknown.
    detect_obscured: true
    # A network from `train cover`. Unset: the packaged one.
    cover_model: ""
    # Boxes of a lower score are left out. It does not change the mask. Values: from 0.001 to 0.999.
    min_detection_score: 0.5
    # A model from `train parts`, or a voc-release 4 `.mat` file. Unset: the packaged model.
    part_model: ""
    # Offer the bag-of-words detector's boxes. It runs only when they are read.
    bow: true
    # How the bag-of-words detector cuts up the image. Values: grid, regions, superpixels.
    bow_method: "regions"
    # A model from `train bow`. Unset: the packaged model.
    bow_model: ""
    # The most threads that work on a frame, in all libraries together. Values: from 1 to 64.
    threads: 2
    # Configure and activate at start-up, without a lifecycle manager.
    autostart: true
    # `compressed` reads `CompressedImage` from `<image>/compressed`. Values: raw, compressed.
    image_transport: "raw"
    # Both compressed kinds read PNG from `<depth>/<transport>`. Values: raw, compressed, compressedDepth.
    depth_transport: "raw"
    # Skip frames to stay at this rate. Unset: as many as there is time for. Values: from 0.1 to 1000.
    max_rate_hz: 0.0
