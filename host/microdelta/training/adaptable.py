"""The training and quantizing settings that leave a model fit to go on learning on a board."""

WEIGHT_DECAY = 0.3  # of AdamW; small weights leave a few on-board steps able to move the outputs
LABEL_SMOOTHING = 0.1  # keeps the logits close together, so that a wrong one can be overtaken
INPUT_CLIP = 4.0  # deviations from the mean, beyond which an input saturates
TARGET_CLIP = 8.0  # the same for a regression's outputs
WEIGHT_HEADROOM = 2.0  # how far learning may take a weight, as a multiple of the largest trained
ACTIVATION_HEADROOM = 2.0  # the same for a hidden unit's output
SPARE_CLASSES = 2
