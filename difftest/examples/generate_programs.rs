//! Prints generated programs with the types of their calls: `generate_programs [SEED [COUNT [LANGUAGE]]]`.

use isobit_difftest::{Language, generate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let word = |position, default: &str| std::env::args().nth(position).unwrap_or_else(|| default.to_owned());
    let (seed, count) = (word(1, "0").parse()?, word(2, "3").parse()?);
    let language = Language::from_name(&word(3, "mlir")).ok_or("there is no such language")?;
    for number in 0..count {
        let case = generate(seed, number, language);
        for call in &case.calls {
            println!(
                "// {}",
                call.arguments.iter().map(|argument| argument.type_name()).collect::<Vec<_>>().join(", ")
            );
        }
        println!("{}// -----", case.program.function(&format!("program{number}")));
    }
    Ok(())
}
