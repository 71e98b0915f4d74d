fn main() -> std::process::ExitCode {
    isobit::command::main(std::env::args_os().collect()).into()
}
