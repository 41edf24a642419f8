// Runs a development command with the toolchain, the packages and a current build in place.
import { launch } from './launch.js';

const [program, ...args] = process.argv.slice(2);
launch(program, args, { development: true, linters: args.some((arg) => /\b(ruff|mypy)\b/.test(arg)) });
