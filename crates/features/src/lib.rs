//! Classical keypoints and descriptors, registration and pose finding.
