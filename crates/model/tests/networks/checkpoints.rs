//! Checkpoints come back whole, or are refused with their reason.

use sfd_model::*;

use crate::cases::*;

fn checkpoint() -> Checkpoint {
    Checkpoint::of(&shaken(Architecture::SfdNet(small_net()), &Device::flex()))
}

fn refusal(bytes: &[u8]) -> String {
    Checkpoint::from_bytes(bytes).and_then(|checkpoint| checkpoint.model(&Device::flex())).err().unwrap().to_string()
}

#[test]
fn a_model_comes_back_exactly() {
    for architecture in [Architecture::SfdNet(small_net()), Architecture::SfdLocal(small_local())] {
        let mut model = shaken(architecture, &Device::flex());
        model.spec.threshold.knots = vec![(0.1, 0.45), (0.9, 0.3)];
        let loaded =
            Checkpoint::from_bytes(&Checkpoint::of(&model).to_bytes()).unwrap().model(&Device::flex()).unwrap();
        assert_eq!((loaded.spec, flattened(&loaded.weights)), (model.spec, flattened(&model.weights)));
    }
}

#[test]
fn a_cut_file_is_refused() {
    let bytes = checkpoint().to_bytes();
    for length in (0..bytes.len()).step_by(997) {
        assert!(refusal(&bytes[..length]).contains("cut off"));
    }
}

fn in_version(checkpoint: &Checkpoint, digit: u8) -> Vec<u8> {
    let (mut bytes, field) = (checkpoint.to_bytes(), br#"format_version\":"#);
    let version = bytes.windows(field.len()).position(|window| window == field).unwrap() + field.len();
    bytes[version] = digit;
    bytes
}

#[test]
fn a_newer_format_is_refused() {
    assert!(refusal(&in_version(&checkpoint(), b'9')).contains("format version 9"));
}

#[test]
fn format_2_loads_and_nothing_older() {
    assert_eq!(Checkpoint::from_bytes(&in_version(&checkpoint(), b'2')).unwrap(), checkpoint());
    assert!(refusal(&in_version(&checkpoint(), b'1')).contains("no known format version"));
}

#[test]
fn damaged_tensors_are_refused() {
    let model = checkpoint().model(&Device::flex()).unwrap();
    let damages: [fn(&mut [u8]); 4] = [
        |bytes| bytes.split_at_mut(bytes.len() / 2).1.fill(0),
        |bytes| bytes[bytes.len() - 4] ^= 1,
        |bytes| bytes.split_at_mut(bytes.len() - 2048).1[..512].fill(1),
        |bytes| bytes.split_at_mut(bytes.len() / 2).1.rotate_left(512),
    ];
    for whole in [checkpoint().to_bytes(), model.to_safetensors(Precision::Half)] {
        for damage in damages {
            let mut bytes = whole.clone();
            damage(&mut bytes);
            assert!(refusal(&bytes).contains("damaged"), "{}", refusal(&bytes));
        }
    }
}

#[test]
fn tensors_that_do_not_fit_are_named() {
    let changed = |change: fn(&mut Checkpoint)| {
        let mut checkpoint = checkpoint();
        change(&mut checkpoint);
        refusal(&checkpoint.to_bytes())
    };
    assert!(changed(|c| drop(c.arrays.remove("conv2.bias"))).contains("conv2.bias is missing"));
    assert!(
        changed(|c| c.arrays.get_mut("conv2.weight").unwrap().shape.reverse())
            .contains("conv2.weight has the shape [8, 2]")
    );
    assert!(changed(|c| c.arrays.get_mut("bn1.bias").unwrap().values[0] = f32::NAN).contains("not finite"));
    assert!(
        changed(|c| c.spec.model = Architecture::SfdNet(NetSettings { heads: [0, 5], ..small_net() }))
            .contains("heads")
    );
}

#[test]
fn the_threshold_follows_the_noise() {
    let threshold = Threshold { knots: vec![(0.2, 0.5), (1.0, 0.25)], value: None };
    for (noise, gain) in [(0.0, 1.0), (0.2, 1.0), (0.6, 5.0 / 3.0), (5.0, 3.0)] {
        assert!((threshold.gain(noise) - gain).abs() < 1e-6, "{noise}");
    }
    assert_eq!([threshold.value(), Threshold { value: Some(0.7), ..threshold }.value()], [0.5, 0.7]);
}

#[test]
fn an_export_loads_again_in_either_precision() {
    for architecture in [Architecture::SfdNet(small_net()), Architecture::SfdLocal(small_local()), plug_in("repsurf-u")]
    {
        let model = shaken(architecture, &Device::flex());
        let error = |precision| {
            let loaded = Checkpoint::from_bytes(&model.to_safetensors(precision)).unwrap().model(&Device::flex());
            relative_error(&flattened(&loaded.unwrap().weights), &flattened(&model.weights))
        };
        assert_eq!(error(Precision::Single), 0.0);
        assert!((1e-6..5e-4).contains(&error(Precision::Half)));
    }
}

#[test]
fn a_matrix_too_large_for_half_precision_keeps_its_values() {
    let mut checkpoint = checkpoint();
    checkpoint.arrays.get_mut("conv2.weight").unwrap().values[0] = 1e6;
    let bytes = checkpoint.model(&Device::flex()).unwrap().to_safetensors(Precision::Half);
    assert_eq!(Checkpoint::from_bytes(&bytes).unwrap().arrays["conv2.weight"].values[0], 1e6);
}
