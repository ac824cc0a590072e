# How the shipped model is trained. docs/model-card.md describes the folders under data/.
weights: imagenet
data: [data/davis, data/duts, data/pennfudan, data/coco-people, data/hit-uav, data/msrs]
out: runs/realtime
ga_epochs: 0
ma_epochs: 4
ma_conv_rate: 3.0e-5
head_batches: 4000
head_rate: 2.0e-3
head_conv_rate: 0
