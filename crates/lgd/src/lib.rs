//! The local geometric descriptor, and the other inputs of the networks.
