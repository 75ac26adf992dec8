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

#[cfg(all(feature = "wgpu", unix))]
mod gpu {
    use std::sync::Mutex;

    use sfd_model::ops::values;
    use sfd_model::{Tensor, unless_gpu_fails, unless_out_of_memory};
    use sfdnet::{Backend, Detector, Device, DeviceError, Error, Options, load_model};

    use crate::workshop::{Workshop, cube, text};

    /// A device's memory and failures are the whole process's.
    static GPU: Mutex<()> = Mutex::new(());

    #[test]
    fn memory_stays_level_over_calls_on_new_threads() {
        let (_alone, device) = (GPU.lock(), Backend::Wgpu.open().unwrap().device);
        let detector = Detector::load_on("scan", &device).unwrap();
        let reserved = [(); 6].map(|()| {
            // As each call from Python does.
            rayon::ThreadPoolBuilder::new().build().unwrap().install(|| detector.detect(&cube(200))).unwrap();
            device.memory_pool_usage().unwrap().bytes_reserved
        });
        println!("bytes reserved after each call: {reserved:?}");
        assert!(reserved[0] > 0 && reserved[5] <= reserved[1], "{reserved:?}");
    }

    #[test]
    fn any_failure_is_an_error_with_its_cause() {
        let (_alone, device) = (GPU.lock(), Backend::Wgpu.open().unwrap().device);
        let options = Options { progress: Some(&|_, _| panic!("FXC failed")), ..Options::default() };
        let error = Detector::load_on("scan", &device).unwrap().detect_with(&cube(200), &options).unwrap_err();
        assert_eq!(error.to_string(), "the GPU failed (FXC failed)");
        let on_its_own_thread = || std::thread::spawn(|| panic!("Validation Error")).join().is_ok();
        assert!(
            matches!(unless_gpu_fails(on_its_own_thread), Err(DeviceError::Failed(cause)) if cause == "Validation Error")
        );
    }

    #[test]
    fn auto_says_why_it_stays_on_the_cpu() {
        let workshop = Workshop::new();
        workshop.write("mine/a.xyz", text(&cube(200), |point| format!(" {}", u8::from(point[0] > 0.5))));
        let said = |line| {
            // Hides every card, and leaves software Vulkan.
            let hidden = [("CUDA_VISIBLE_DEVICES", ""), ("VK_LOADER_DRIVERS_SELECT", "*lvp*")];
            let output = workshop.command(line).envs(hidden).output().unwrap();
            assert!(output.status.success());
            String::from_utf8(output.stderr).unwrap()
        };
        assert!(said("detect mine/a.xyz --out out.ply").contains("too small to gain"));
        assert!(said("eval mine").contains("no GPU was found"));
    }

    #[test]
    fn running_out_of_memory_is_an_error() {
        let (_alone, device) = (GPU.lock(), Backend::Wgpu.open().unwrap().device);
        let terabyte = || values((Tensor::<2>::empty([1 << 19, 1 << 19], &device) + 1.0).narrow(0, 0, 1));
        assert!(matches!(unless_out_of_memory("", terabyte), Err(DeviceError::OutOfMemory(_))));
        assert!(Backend::Wgpu.open().is_ok(), "the device goes on working");
        let on_its_own_thread = || std::thread::spawn(|| panic!("wgpu error: Out of Memory")).join().is_ok();
        assert!(unless_out_of_memory("", on_its_own_thread).is_err());
    }

    #[test]
    fn a_forked_process_gets_a_result_or_an_error() {
        let _alone = GPU.lock();
        let model = load_model("scan".as_ref(), &Device::flex()).unwrap();
        let [named, automatic] = [Backend::Wgpu, Backend::Auto].map(|on| Detector::on(&model, on, |_| {}).unwrap());
        let in_child = || {
            matches!(named.detect(&cube(200)), Err(Error::Device(DeviceError::Forked)))
                && matches!(Backend::Wgpu.open(), Err(DeviceError::Forked))
                && Backend::Auto.open().is_ok_and(|hardware| hardware.to_string().contains("forked"))
                && automatic.detect(&cube(200)).is_ok()
        };
        let mut status = -1;
        // SAFETY: the child works on a pool of its own, as in Python, and leaves by `_exit` or the alarm.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(120);
                let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
                libc::_exit(i32::from(!pool.install(in_child)));
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!(status, 0);
    }
}
