/** The runtimes that run a caller's own commands or code. */
export const COMMAND_RUNTIMES = ['builtin:shell', 'builtin:python_exec'];
