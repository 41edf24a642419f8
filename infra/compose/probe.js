// A health check for an image that has no curl.
const response = await fetch(process.argv[2]).catch(() => undefined);
process.exit(response?.ok ? 0 : 1);
