//! ABC, S3DIS, generated parts and simulated scans.
