export default function tearDown() {
  return (globalThis as any).tearDown();
}
