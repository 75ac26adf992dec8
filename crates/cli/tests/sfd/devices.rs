//! Choosing a device.

use crate::workshop::Workshop;

#[test]
fn the_device_is_named_with_whether_gpu_support_is_built_in() {
    let output = Workshop::new().command("detect box.txt --out out.ply --device cpu").output().unwrap();
    let expected = if cfg!(any(feature = "cuda", feature = "wgpu")) { "is built in" } else { "is not built in" };
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.starts_with("device: cpu") && message.contains(expected), "{message}");
}

#[test]
fn a_missing_gpu_gets_advice() {
    let workshop = Workshop::new();
    let mut command = workshop.command("detect box.txt --out out.ply --device cuda");
    let output = command.env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    let expected = if cfg!(feature = "cuda") { "no CUDA device was found" } else { "--features cuda" };
    assert!(String::from_utf8(output.stderr).unwrap().contains(expected));
    assert!(output.status.code() == Some(1) && !workshop.path("out.ply").exists());
}
