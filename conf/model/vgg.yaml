# Six or ten 3x3 convolutions before the residual blocks.
defaults: [vgg_schema]
