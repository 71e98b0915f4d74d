//! Values as text, in the spelling of `iree-run-module`: `2x2xf32=[1 2][3 4]`.

use std::fmt::{self, Write};
use std::str::FromStr;

use isobit_ir::{DType, Report};

use super::{Tensor, element_value};

impl Tensor {
    /// Reads `TYPE=ELEMENTS`. Commas, white space and brackets separate the elements; one element fills the tensor,
    /// and none leave it zero. `0x` starts an element's bits. A bare number is a scalar of `scalar_type`.
    pub fn parse(text: &str, scalar_type: Option<DType>) -> Result<Tensor, Report> {
        let text = text.trim().trim_matches('"');
        let ((dtype, shape), elements) = match (text.split_once('='), scalar_type) {
            (Some((ty, elements)), _) => (parse_type(ty)?, elements),
            (None, Some(dtype)) if parse_element(DType::F64, text).or(parse_element(dtype, text)).is_some() => {
                ((dtype, Vec::new()), text)
            }
            (None, _) => (parse_type(text)?, ""),
        };
        let words = elements.split(|c: char| c.is_whitespace() || ",[]".contains(c)).filter(|word| !word.is_empty());
        let parse = |word| {
            parse_element(dtype, word)
                .ok_or_else(|| Report::new(format!("`{word}` is not a value of type {}", dtype.name())))
        };
        let bits = words.map(parse).collect::<Result<Vec<_>, _>>()?;
        let mut tensor = Tensor::unfilled(dtype, &shape)?;
        match bits[..] {
            [] | [0] => tensor.bytes_mut().fill(0),
            [all] => (0..tensor.len).for_each(|position| tensor.set_bits(position, all)),
            _ if bits.len() == tensor.len => bits.iter().enumerate().for_each(|(at, &bits)| tensor.set_bits(at, bits)),
            _ => {
                let (ty, wanted, given) = (tensor.type_name(), tensor.len, bits.len());
                return Err(Report::new(format!("a {ty} has {wanted} elements, but {given} were given")));
            }
        }
        Ok(tensor)
    }
}

impl FromStr for Tensor {
    type Err = Report;

    fn from_str(text: &str) -> Result<Tensor, Report> {
        Tensor::parse(text, None)
    }
}

/// Reads back as an equal tensor.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f, self.len)
    }
}

impl Tensor {
    /// Displays no more than the first `count` elements.
    pub fn abridged(&self, count: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, count))
    }

    fn write(&self, f: &mut fmt::Formatter, count: usize) -> fmt::Result {
        write!(f, "{}=", self.type_name())?;
        let brackets_at = |position: usize| {
            let spans = self.shape.iter().skip(1).rev().scan(1, |span, size| {
                *span *= size;
                Some(*span)
            });
            spans.take_while(|&span| position.is_multiple_of(span)).count()
        };
        for position in 0..self.len {
            if position == count {
                return f.write_str(" ...");
            }
            match brackets_at(position) {
                0 if position > 0 => f.write_char(' ')?,
                opened => f.write_str(&"[".repeat(opened))?,
            }
            f.write_str(&format_element(self.dtype, self.bits(position)))?;
            f.write_str(&"]".repeat(brackets_at(position + 1)))?;
        }
        Ok(())
    }
}

/// An element in decimal, with enough digits to give the same bits when read.
pub fn format_element(dtype: DType, bits: u64) -> String {
    let float = match dtype {
        DType::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if dtype.is_float() || dtype.is_tiny() => format!("{:?}", element_value(dtype, bits) as f32),
        _ if dtype.is_unsigned() => return bits.to_string(),
        _ => return dtype.storage().signed(bits).to_string(),
    };
    float.strip_suffix(".0").unwrap_or(&float).to_lowercase()
}

fn parse_type(text: &str) -> Result<(DType, Vec<usize>), Report> {
    let mut rest = text.trim();
    let mut shape = Vec::new();
    while let Some((Ok(size), after)) = rest.split_once('x').map(|(size, after)| (size.parse(), after)) {
        shape.push(size);
        rest = after;
    }
    let name = match rest {
        "index" => "i64",
        signed if signed.starts_with("si") => &signed[1..],
        other => other,
    };
    let dtype = DType::from_name(name).ok_or_else(|| {
        let names: Vec<_> = DType::ALL.iter().map(|dtype| dtype.name()).collect();
        let help = format!("write a value as in `2x2xf32=1,2,3,4`; the element types are {}", names.join(", "));
        Report::new(format!("`{text}` is not a type")).with_help(help)
    })?;
    Ok((dtype, shape))
}

fn parse_element(dtype: DType, word: &str) -> Option<u64> {
    let storage = dtype.storage();
    if let Some(digits) = word.strip_prefix("0x") {
        let bits = u64::from_str_radix(digits, 16)
            .ok()
            .filter(|&bits| storage.wrap(bits) == bits && bits >> (dtype.bits() - 1) <= 1)?;
        let is_narrow_integer = dtype.is_tiny() && !dtype.is_float();
        return Some(if is_narrow_integer { (dtype.byte_value(bits as u8) as i8 as u8).into() } else { bits });
    }
    Some(match dtype {
        DType::Bool if word.eq_ignore_ascii_case("true") => 1,
        DType::Bool if word.eq_ignore_ascii_case("false") => 0,
        DType::F16 => half::f16::from_f32(round_to_odd(word.parse().ok()?)).to_bits().into(),
        DType::BF16 => half::bf16::from_f32(round_to_odd(word.parse().ok()?)).to_bits().into(),
        DType::F32 => word.parse::<f32>().ok()?.to_bits().into(),
        DType::F64 => word.parse::<f64>().ok()?.to_bits(),
        _ if dtype.is_tiny() => nearest_byte(dtype, word.parse().ok()?)?.into(),
        _ => {
            // MLIR's integers are signless, so an `i8` may also be written as 255.
            let lowest = if dtype.is_unsigned() { 0 } else { storage.signed_min().into() };
            let value: i128 = word.parse().ok()?;
            (lowest..=storage.wrap(u64::MAX).into()).contains(&value).then_some(storage.wrap(value as u64))?
        }
    })
}

/// The code of the nearest number, an even one among equals, if `value` is within the type's range.
fn nearest_byte(dtype: DType, value: f64) -> Option<u8> {
    let codes = (0..=u8::MAX >> (8 - dtype.bits())).map(|code| (code, dtype.byte_value(code)));
    let exact = codes.clone().find(|&(_, own)| own.to_bits() == value.to_bits() || own.is_nan() && value.is_nan());
    if !dtype.is_float() {
        return exact.map(|_| value as i8 as u8);
    }
    let finite = codes.filter(|(_, own)| own.is_finite());
    let is_within = finite.clone().any(|(_, own)| own <= value) && finite.clone().any(|(_, own)| own >= value);
    let nearest = finite.min_by_key(|&(code, own)| ((own - value).abs().to_bits(), code & 1)).filter(|_| is_within);
    exact.or(nearest).map(|(code, _)| code)
}

/// Keeps a trace of the dropped bits, so that rounding the result to a narrower type rounds only once.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if value.is_nan() || f64::from(nearest) == value {
        return nearest;
    }
    f32::from_bits((nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs())) | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reprint(text: &str) -> String {
        Tensor::parse(text, Some(DType::I32)).map_or_else(|error| error.message, |tensor| tensor.to_string())
    }

    #[test]
    fn spellings() {
        assert_eq!(reprint("2x2xf32=1,2.5,-0,1e30"), "2x2xf32=[1 2.5][-0 1e30]");
        assert_eq!(reprint("2x1x2xsi8=[[1 255]] [[-128, 4]]"), "2x1x2xi8=[[1 -1]][[-128 4]]");
        assert_eq!(reprint("3xindex=7"), "3xi64=7 7 7");
        assert_eq!(reprint("2xi1=true 0"), "2xi1=1 0");
        assert_eq!(reprint("3xf64=NAN -inf 0x3ff0000000000001"), "3xf64=nan -inf 1.0000000000000002");
        assert_eq!(reprint("2xui8"), "2xui8=0 0");
        assert_eq!(reprint("0x3xf32"), "0x3xf32=");
        assert_eq!("i4=0xf".parse::<Tensor>(), "i4=-1".parse());
        assert_eq!(reprint("-5"), "i32=-5");
    }

    #[test]
    fn halves_round_once() {
        assert_eq!(reprint("f16=1.0004882812509095"), "f16=1.0009766");
        assert_eq!(reprint("f16=1.00048828125"), "f16=1");
        assert_eq!(reprint("bf16=1e300"), "bf16=inf");
    }

    #[test]
    fn refusals() {
        assert_eq!(reprint("3xf32=1 2"), "a 3xf32 has 3 elements, but 2 were given");
        assert_eq!(reprint("ui8=-1"), "`-1` is not a value of type ui8");
        assert_eq!(reprint("i2=0x5"), "`0x5` is not a value of type i2");
        assert_eq!(reprint("i1=0x2"), "`0x2` is not a value of type i1");
        assert_eq!(reprint("i8=256"), "`256` is not a value of type i8");
        assert_eq!(reprint("1.5"), "`1.5` is not a value of type i32");
        assert_eq!(reprint("?xf32=1"), "`?xf32` is not a type");
        assert!(reprint("99999999999x99999999999xf32=1").contains("too large"));
    }

    #[test]
    fn every_type_reads_back() {
        for &dtype in DType::ALL {
            let bits = |position| (position as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(17);
            let tensor = Tensor::from_fn(dtype, &[10, 3, 20], |at| bits(at) >> (64 - dtype.bits())).unwrap();
            // A narrow integer is read with its sign extended.
            let tensor =
                if dtype.is_tiny() && !dtype.is_float() { tensor.to_string().parse().unwrap() } else { tensor };
            assert_eq!(tensor.to_string().parse(), Ok(tensor));
        }
    }
}
