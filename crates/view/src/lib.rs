//! Pictures of scored clouds.
