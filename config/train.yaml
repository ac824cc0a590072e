# Every setting of the trainer, at its default.
# Network and loop; auto is that of the weights, or realtime
preset: "auto"
# File or folder; empty for the shipped model; imagenet; mobilenet
weights: ""
# cpu, cuda or cuda:N; auto takes CUDA when present
device: "auto"
# Seed of every random draw
seed: 0
# Sequences, folders of sequences and folders of stills
data: []
# Sequences to track before, during and after
validation: []
# Folder of the run; an unfinished run in it is resumed
out: "runs/manet"
# Cameras of the model, one adapter each
modalities: ["rgb", "thermal"]
# Start from random weights instead of pretrained ones
random_start: false
# Batches of the joint stage; realtime only
joint_batches: 0
# Learning rate of the box head, joint stage
joint_rate: 0.002
# Learning rate of the GA, joint stage
joint_conv_rate: 0.0005
# Epochs of the GA stage; -1 goes by the start
ga_epochs: -1
# Learning rate of the convolutions, GA stage
ga_conv_rate: 0.0001
# Learning rate of the FC layers, GA stage
ga_fc_rate: 0.001
# Epochs of the MA stage; -1 goes by the start
ma_epochs: -1
# Learning rate of the convolutions, MA stage
ma_conv_rate: 0.0001
# Learning rate of the FC layers, MA stage
ma_fc_rate: 0.0005
# Batches of the head stage; -1 goes by the start
head_batches: -1
# The box head's rate in it; -1 goes by the start
head_rate: -1.0
# Learning rate of the MAs, head stage; 0 is faster
head_conv_rate: 1.0e-05
# Clips of four frames in a batch, joint and head stages
batch_clips: 9
# Frames in a batch, all of one sequence
batch_frames: 8
# Positive samples of each frame
frame_positives: 4
# Negative samples of each frame
frame_negatives: 12
# Objects drawn from the stills in each epoch
stills_per_epoch: 50
# Loader processes of each trainer process
workers: 2
# Steps between the states that a run resumes from
save_every: 100
# Steps between validations
validate_every: 2000
# Frames tracked of each validation sequence
validation_frames: 300
