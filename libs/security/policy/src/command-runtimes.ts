/** The built-ins that run a caller's code in the workspace. They get a rule's `secrets`, and the risk check parses their code. */
export const COMMAND_RUNTIMES = ['builtin:shell', 'builtin:python_exec'];
