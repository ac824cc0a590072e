# How the shipped model is trained. docs/model-card.md describes the folders under data/.
weights: mobilenet
data:
  - data/davis
  - data/jhmdb
  - data/mot
  - data/ucf-sports
  - data/halmstad-thermal
  - data/halmstad-visible
  - data/coco-people
  - data/duts
  - data/hit-uav
  - data/msrs
  - data/pennfudan
  - data/visdrone
out: runs/realtime
workers: 15
batch_clips: 64
joint_batches: 16000
ga_epochs: 0
ma_epochs: 2
ma_conv_rate: 0
head_batches: 150
head_rate: 2.0e-5
head_conv_rate: 2.0e-5
