// Runs a development command with the toolchain, the packages and a current build in place.
import { launch } from './launch.js';

const linters = process.argv[2] === '--linters';
const [program, ...args] = process.argv.slice(linters ? 3 : 2);
launch(program, args, { development: true, linters });
