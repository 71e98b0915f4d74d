//! Any text or `.npy` file gives an error, or a tensor that reads back as it is written.
#![no_main]

mod corpus;

use isobit_ir::{DType, MAX_SIZE};
use isobit_runtime::Tensor;
use libfuzzer_sys::fuzz_target;

/// A few characters can ask for a tensor that is valid and takes minutes to fill.
const MAX_ELEMENTS: u128 = 1 << 10;

fuzz_target!(init: corpus::seed("value", &["examples", "isobit/tests/programs"], "mlir", seeds), |bytes: &[u8]| {
    if bytes.starts_with(b"\x93NUMPY") {
        if let Ok(tensor) = Tensor::read_npy(bytes) {
            assert_eq!(Tensor::read_npy(&npy(&tensor)[..]), Ok(tensor));
        }
        return;
    }
    let text = String::from_utf8_lossy(bytes);
    let scalar_type = DType::ALL.get(bytes.len() % (DType::ALL.len() + 1)).copied();
    if !is_large(&text)
        && let Ok(tensor) = Tensor::parse(&text, scalar_type)
    {
        assert_eq!(tensor.to_string().parse(), Ok(tensor));
    }
});

fn is_large(text: &str) -> bool {
    let sizes = text.split('x').map_while(|size| size.trim().trim_start_matches('"').trim().parse::<u128>().ok());
    (MAX_ELEMENTS..=MAX_SIZE as u128).contains(&sizes.fold(1, u128::saturating_mul))
}

fn npy(tensor: &Tensor) -> Vec<u8> {
    let mut file = Vec::new();
    tensor.write_npy(&mut file).expect("room in a vector");
    file
}

/// The inputs of a test program, as text and as files.
fn seeds(file: Vec<u8>) -> Vec<Vec<u8>> {
    let file = String::from_utf8_lossy(&file);
    let values = file.lines().filter_map(|line| line.strip_prefix("// INPUT: ")).filter(|value| !is_large(value));
    values.flat_map(|value| value.parse().iter().map(npy).chain([value.into()]).collect::<Vec<_>>()).collect()
}
