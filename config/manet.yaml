# Every parameter of the tracker node, at its default.
/**/manet:
  ros__parameters:
    # Network and loop; auto is that of the weights, or realtime
    preset: "auto"
    # File or folder; empty for the shipped model; imagenet; mobilenet
    weights: ""
    # cpu, cuda or cuda:N; auto takes CUDA when present
    device: "auto"
    # Seed of every random draw
    seed: 0
    # File from manet register; empty for cameras that are aligned
    calibration: ""
    # Raw thermal value shown as black; not for 8 bits
    thermal_low: 0.0
    # As white; if they are equal, both follow the scene
    thermal_high: 0.0
    # Telemetry rows above the picture; -1 goes by its size
    thermal_top_rows: -1
    # Telemetry rows below it, likewise
    thermal_bottom_rows: -1
    # Part to leave out, as in the paper's section 5.4
    ablation: "none"
    # Colour images; none without that camera
    rgb_topic: "camera/rgb/image_raw"
    # Thermal images; none without that camera
    thermal_topic: "camera/thermal/image_raw"
    # Overrules the encoding that the colour images name
    rgb_encoding: ""
    # Overrules the encoding that the thermal images name
    thermal_encoding: ""
    # Pair images by; auto takes the stamps unless their clocks disagree
    pairing: "auto"
    # Seconds added to the thermal stamps
    thermal_offset: 0.0
    # QoS of the image subscriptions; auto follows each publisher
    reliability: "auto"
    # Frames kept, so that a box may be drawn on a past one
    history: 60
    # Seconds without an image before STALE
    stale_after: 0.5
    # CPU threads of the tracker
    threads: 2
