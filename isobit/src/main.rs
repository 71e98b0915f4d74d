/// Also takes the place of `malloc`, so LLVM uses it. Compiling makes many small, short-lived allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let mut words = std::env::args_os();
    isobit::command::main(words.next().unwrap_or_default().into(), Vec::new(), words.collect()).into()
}
