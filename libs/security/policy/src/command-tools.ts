/** The runtimes that run a caller's own commands or code. */
export const COMMAND_TOOLS = ['builtin:shell', 'builtin:python_exec'];
