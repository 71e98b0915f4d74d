fn main() -> std::process::ExitCode {
    let mut words = std::env::args_os();
    isobit::command::main(words.next().unwrap_or_default().into(), Vec::new(), words.collect()).into()
}
