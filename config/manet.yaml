# Every parameter of the tracker node, at its default.
/**/manet:
  ros__parameters:
    # Network and loop; auto is that of the weights, or realtime
    preset: "auto"
    # Weights file or folder; empty for ImageNet ResNet-18 from the hub
    weights: ""
    # cpu, cuda or cuda:N; auto takes CUDA when present
    device: "auto"
    # Seed of every random draw
    seed: 0
    # Adapter to leave out, as in the paper's section 5.4
    ablation: "none"
    # Colour images; none without that camera
    rgb_topic: "camera/rgb/image_raw"
    # Thermal images; none without that camera
    thermal_topic: "camera/thermal/image_raw"
    # QoS of the image subscriptions; auto follows each publisher
    reliability: "auto"
    # Largest gap between the stamps of a pair, in seconds
    slop: 0.017
    # Images of one camera that may wait for a partner
    queue_size: 30
    # Pairs kept, so that a box may be drawn on a past frame
    history: 60
    # CPU threads of the tracker
    threads: 2
