description: The default model without the pretrained network, which has seen the held-out genes.
extends: default
remove: [pretrained]
