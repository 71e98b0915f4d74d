//! NumPy's `.npy` format. Elements move between the file and the tensor with no copy in between.

use std::io::{self, Read, Write};

use isobit_ir::{DType, Report};
use py_literal::Value;

use super::{Tensor, View};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: u32 = 10_000;
/// A plain array's header has two. The parser's time grows exponentially with their nesting.
const MAX_HEADER_BRACKETS: usize = 6;

struct Header {
    descr: String,
    is_fortran_order: bool,
    shape: Vec<usize>,
}

impl Tensor {
    /// Reads one array, in either byte order and in C or Fortran order.
    pub fn read_npy(mut reader: impl Read) -> Result<Tensor, Report> {
        let Header { descr, is_fortran_order, shape } = Header::read(&mut reader)?;
        let (byte_order, code) = descr.split_at_checked(1).unwrap_or_default();
        let dtype = DType::ALL.iter().copied().find(|&dtype| !dtype.is_tiny() && type_code(dtype) == code);
        let dtype = dtype.ok_or_else(|| Report::new(format!("NumPy's element type '{descr}' is not supported")))?;

        let mut tensor = Tensor::unfilled(dtype, &shape)?;
        reader.read_exact(tensor.bytes_mut()).map_err(unreadable)?;
        if byte_order == ">" {
            tensor.bytes_mut().chunks_exact_mut(dtype.bytes()).for_each(<[u8]>::reverse);
        }
        if !is_fortran_order || shape.len() < 2 || tensor.is_empty() {
            return Ok(tensor);
        }
        let stride = |axis| (dtype.bytes() * shape[..axis].iter().product::<usize>()) as isize;
        let strides: Vec<isize> = (0..shape.len()).map(stride).collect();
        // SAFETY: column-major strides reach exactly the tensor's elements.
        unsafe { View::from_raw(dtype, &shape, Some(&strides), tensor.block.data(), false) }.to_tensor()
    }

    /// Writes what `numpy.load` reads.
    pub fn write_npy(&self, mut writer: impl Write) -> io::Result<()> {
        const VERSION: &[u8] = &[1, 0];
        // IREE reads only NumPy's own spelling, down to the last comma.
        let sizes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        let shape = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
        let header = format!("{{'descr': '<{}', 'fortran_order': False, 'shape': ({shape}), }}", type_code(self.dtype));
        let prefix = MAGIC.len() + VERSION.len() + size_of::<u16>();
        let length = (prefix + header.len() + 1).next_multiple_of(64) - prefix;
        let header = format!("{header:0$}\n", length - 1);
        writer.write_all(&[MAGIC, VERSION, &(length as u16).to_le_bytes(), header.as_bytes()].concat())?;
        writer.write_all(self.bytes())
    }
}

impl Header {
    fn read(reader: &mut impl Read) -> Result<Header, Report> {
        let (mut start, mut length) = ([0; MAGIC.len() + 2], [0; 4]);
        reader.read_exact(&mut start).map_err(unreadable)?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err(Report::new("not a .npy array: it does not start as one")),
        };
        reader.read_exact(&mut length[..length_bytes]).map_err(unreadable)?;
        let not_plain = || Report::new("not a .npy array of plain numbers: its header is damaged or describes records");
        let length = Some(u32::from_le_bytes(length)).filter(|&length| length <= MAX_HEADER_BYTES);
        let mut text = vec![0; length.ok_or_else(not_plain)? as usize];
        reader.read_exact(&mut text).map_err(unreadable)?;
        str::from_utf8(&text).ok().and_then(Header::parse).ok_or_else(not_plain)
    }

    fn parse(text: &str) -> Option<Header> {
        let is_shallow = text.matches(['(', '[', '{']).count() <= MAX_HEADER_BRACKETS;
        let literal: Value = is_shallow.then(|| text.trim().parse().ok())??;
        let field = |name: &str| {
            let mut fields = literal.as_dict()?.iter();
            fields.find(|(key, _)| key.as_string().is_some_and(|key| key == name)).map(|(_, value)| value)
        };
        let sizes = field("shape")?.as_tuple().or(field("shape")?.as_list())?;
        Some(Header {
            descr: field("descr")?.as_string()?.clone(),
            is_fortran_order: field("fortran_order")?.as_boolean()?,
            shape: sizes.iter().map(|size| size.as_integer()?.try_into().ok()).collect::<Option<_>>()?,
        })
    }
}

fn unreadable(error: io::Error) -> Report {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Report::new("the .npy data is cut short"),
        _ => Report::new(error.to_string()),
    }
}

fn type_code(dtype: DType) -> String {
    let kind = match dtype {
        DType::Bool => 'b',
        // NumPy has no bf16, and saves that of `ml_dtypes` as two raw bytes.
        DType::BF16 => 'V',
        _ if dtype.is_float() && dtype.is_tiny() => 'V',
        _ if dtype.is_float() => 'f',
        _ if dtype.is_unsigned() => 'u',
        _ => 'i',
    };
    format!("{kind}{}", dtype.bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(header: &str, data: &[u8]) -> String {
        let header = format!("{header}\n");
        let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat();
        Tensor::read_npy(&file[..]).map_or_else(|error| error.message, |tensor| tensor.to_string())
    }

    #[test]
    fn every_type_and_rank_reads_back() {
        for &dtype in DType::ALL.iter().filter(|dtype| !dtype.is_tiny()) {
            for shape in [&[][..], &[0], &[5], &[2, 0, 3], &[2, 3]] {
                let tensor = Tensor::from_fn(dtype, shape, |position| position as u64 + 1).unwrap();
                let mut file = Vec::new();
                tensor.write_npy(&mut file).unwrap();
                assert_eq!(Tensor::read_npy(&file[..]), Ok(tensor));
            }
        }
    }

    #[test]
    fn fortran_order_and_big_endian() {
        let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }";
        assert_eq!(read(header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0]), "2x3xi16=[1 2 3][4 5 256]");
    }

    #[test]
    fn refusals() {
        assert_eq!(
            read("{'descr': '<i4', 'fortran_order': False, 'shape': (2,)}", &[0; 7]),
            "the .npy data is cut short"
        );
        let complex = read("{'descr': '<c8', 'fortran_order': False, 'shape': ()}", &[0; 8]);
        assert_eq!(complex, "NumPy's element type '<c8' is not supported");
        for header in ["[]", &"[".repeat(40), &" ".repeat(20_000), "{'descr': [('a', '<i4')], 'shape': ()}"] {
            assert!(read(header, &[]).starts_with("not a .npy array of plain numbers"));
        }
        let huge = "{'descr': '<i4', 'fortran_order': True, 'shape': (99999999999, 99999999999)}";
        assert!(read(huge, &[]).contains("too large"));
    }
}
