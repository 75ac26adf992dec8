//! The networks, their fused operations, losses and checkpoints.
