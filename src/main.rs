fn main() -> std::process::ExitCode {
    action_shell::main().into()
}
