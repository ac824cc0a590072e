# The shipped model's second run, which adds the videos that are most like its work.
weights: runs/pretrain/model.safetensors
data: [data/davis, data/drone, data/ground, data/duts, data/pennfudan, data/coco-people,
  data/hit-uav, data/msrs]
out: runs/adapt
seed: 1
ga_epochs: 0
ma_epochs: 0
head_batches: 1500
head_rate: 8.0e-4
head_conv_rate: 0
